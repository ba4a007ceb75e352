import * as fs from "node:fs"
import { Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { Usage } from "../../domain/observation.ts"
import { ifPresent, withOpen } from "../node/disk.ts"

const Totals = Schema.Struct({ input_tokens: Schema.Number, output_tokens: Schema.Number, total_tokens: Schema.Number })

const decodeCount = jsonDecoder(
  Schema.Struct({
    payload: Schema.Struct({ type: Schema.Literal("token_count"), info: Schema.Struct({ total_token_usage: Totals }) })
  })
)

/** A count follows each reply of the model, so it is nearly always in the first of these. */
const tailSizes = [2 ** 16, 2 ** 20, 2 ** 25]

/** The last token count in a thread's saved file. The server tells it only to a client that loads the thread. */
export const usageIn = (path: string): Usage | null =>
  ifPresent(() =>
    withOpen(path, "r", (fd) => {
      const { size } = fs.fstatSync(fd)
      for (const tail of new Set(tailSizes.map((bytes) => Math.min(bytes, size)))) {
        const bytes = Buffer.alloc(tail)
        fs.readSync(fd, bytes, 0, tail, size - tail)
        for (const line of bytes.toString("utf8").split("\n").reverse()) {
          const total =
            line.includes('"token_count"') && Either.getOrNull(decodeCount(line))?.payload.info.total_token_usage
          if (total)
            return {
              inputTokens: total.input_tokens,
              outputTokens: total.output_tokens,
              totalTokens: total.total_tokens
            }
        }
      }
      return null
    })
  )
