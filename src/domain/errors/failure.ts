import { type Cause, Data } from "effect"
import { shortId } from "../naming.ts"
import { type ErrorTag, taxonomy } from "./taxonomy.ts"

export interface SpexError extends Cause.YieldableError {
  readonly _tag: ErrorTag
  /** The sentence of cause. `message` adds the taxonomy's remedy. */
  readonly summary: string
}

type Failure<Tag, Facts> = new (
  facts: Facts & { readonly sessionId?: string }
) => SpexError & { readonly _tag: Tag } & Readonly<Facts>

/** Declares an error that carries facts and derives its message. A `sessionId` fact fills in the remedy. */
export const failure = <Tag extends ErrorTag, Facts extends object>(tag: Tag, summarise: (facts: Facts) => string) =>
  class extends Data.TaggedError(tag)<{ readonly sessionId?: string }> {
    get summary() {
      return summarise(this as unknown as Facts)
    }
    override get message() {
      const { remedy } = taxonomy[tag]
      return `${this.summary} ${this.sessionId ? remedy.replace("SEL", shortId(this.sessionId)) : remedy}`
    }
  } as unknown as Failure<Tag, Facts>

/** Ends another program's words with exactly one full stop. */
export const sentence = (text: string) => `${text.trim().replace(/\.$/, "")}.`

export const isSpexError = (value: unknown): value is SpexError =>
  value instanceof Error && "_tag" in value && Object.hasOwn(taxonomy, String(value._tag))
