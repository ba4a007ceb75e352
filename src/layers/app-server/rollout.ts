import { Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { Usage } from "../../domain/observation.ts"
import { findFromEnd } from "../node/tail.ts"
import { built } from "./protocol.ts"

const Totals = Schema.Struct({ input_tokens: Schema.Number, output_tokens: Schema.Number, total_tokens: Schema.Number })

const decodeCount = jsonDecoder(
  Schema.Struct({
    payload: Schema.Struct({ type: Schema.Literal("token_count"), info: Schema.Struct({ total_token_usage: Totals }) })
  })
)

/** The last token count in a thread's saved file. The server tells it only to a client that loads the thread. */
export const usageIn = (path: string): Usage | null =>
  findFromEnd(path, 2 ** 25, (line) => {
    const total = line.includes('"token_count"') && Either.getOrNull(decodeCount(line))?.payload.info.total_token_usage
    return total
      ? { inputTokens: total.input_tokens, outputTokens: total.output_tokens, totalTokens: total.total_tokens }
      : null
  })

const Entry = () =>
  Schema.Struct({
    payload: Schema.Struct({
      type: Schema.String,
      role: Schema.optional(Schema.String),
      content: Schema.optional(Schema.Array(Schema.Struct({ text: Schema.optional(Schema.String) })))
    })
  })

/** Room for a message of the greatest length, and for the images that are saved inside it. */
const longestTail = 2 ** 27

/**
 * Codex saves a message in two lines: first what the model reads, and then the item that has the message's id. These are
 * the texts that follow the last item, as when the server was killed between the two.
 */
export const textsAfterLastItem = (path: string) => {
  const decodeEntry = jsonDecoder(built(Entry))
  // The search reads the same lines again each time that it looks further back.
  const texts = new Set<string>()
  findFromEnd(path, longestTail, (line) => {
    const payload = Either.getOrNull(decodeEntry(line))?.payload
    if (payload?.role === "user") texts.add(payload.content?.at(-1)?.text ?? "")
    return payload?.type === "item_completed" || null
  })
  return [...texts]
}
