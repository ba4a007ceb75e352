import { Either, Schema } from "effect"
import { decoder, jsonDecoder } from "../../../domain/decode.ts"
import type { Usage } from "../../../domain/observation.ts"
import { addUsage } from "../../../domain/observation.ts"
import { findFromEnd } from "../../../layers/node/tail.ts"
import { built } from "./protocol.ts"

const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optional(Schema.NullOr(schema))
const Count = Schema.Number
const Totals = Schema.Struct({
  input_tokens: Count,
  cached_input_tokens: maybe(Count),
  output_tokens: Count,
  total_tokens: Count
})
const Window = maybe(
  Schema.Struct({ used_percent: maybe(Count), remaining_percent: maybe(Count), resets_at: maybe(Count) })
)

const decodeCount = jsonDecoder(
  Schema.Struct({
    payload: Schema.Struct({
      type: Schema.Literal("token_count"),
      info: maybe(Schema.Struct({ total_token_usage: Totals })),
      rate_limits: Schema.optional(Schema.Unknown)
    })
  })
)

const countIn = (line: string) =>
  (line.includes('"token_count"') && Either.getOrNull(decodeCount(line))?.payload) || null

const totalsIn = (line: string) => countIn(line)?.info?.total_token_usage ?? null

/** Room for a message of the greatest length, and for the images that are saved inside it. */
const longestTail = 2 ** 27

/** At a full context, Codex sets its totals to 0 in, 0 out and the window's size, and counts on from there. */
const totalsOfEachStretch = (path: string) => {
  // The search reads the same lines again each time that it looks further back.
  const newestFirst = new Map<string, typeof Totals.Type>()
  findFromEnd(path, longestTail, (line) => {
    const totals = totalsIn(line)
    if (totals !== null) newestFirst.set(line, totals)
    return null
  })
  return [...newestFirst.values()].filter((_, index, all) => index === 0 || all[index - 1]?.input_tokens === 0)
}

/** The token counts in a thread's saved file. The server tells them only to a client that loads the thread. */
export const usageIn = (path: string): Usage | null => {
  const last = findFromEnd(path, 2 ** 25, totalsIn)
  if (last === null) return null
  const stretches = last.total_tokens === last.input_tokens + last.output_tokens ? [last] : totalsOfEachStretch(path)
  return stretches
    .map(({ input_tokens: inputTokens, output_tokens: outputTokens, cached_input_tokens }) => ({
      inputTokens,
      outputTokens,
      totalTokens: inputTokens + outputTokens,
      cachedTokens: cached_input_tokens ?? 0
    }))
    .reduce<Usage | null>(addUsage, null)
}

const decodeLimits = decoder(Schema.Struct({ primary: Window, secondary: Window, individual_limit: Window }))

/** When the last of the account's spent limits lifts, in Unix milliseconds, as the model's latest reply had it. */
export const limitResetIn = (path: string) => {
  const limits = Either.getOrNull(decodeLimits(findFromEnd(path, 2 ** 20, countIn)?.rate_limits))
  const times = Object.values(limits ?? {}).flatMap((window) =>
    window?.resets_at && ((window.used_percent ?? 0) >= 100 || window.remaining_percent === 0) ? [window.resets_at] : []
  )
  return times.length === 0 ? null : Math.max(...times) * 1000
}

const Entry = () =>
  Schema.Struct({
    payload: Schema.Struct({
      type: Schema.String,
      role: Schema.optional(Schema.String),
      content: Schema.optional(Schema.Array(Schema.Struct({ text: Schema.optional(Schema.String) })))
    })
  })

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
