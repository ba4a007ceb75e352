import { Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { Usage } from "../../domain/observation.ts"
import { findFromEnd } from "../node/tail.ts"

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
