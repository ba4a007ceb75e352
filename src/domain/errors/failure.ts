import { type Cause, Data } from "effect"
import { shortId } from "../naming.ts"
import { type ErrorTag, taxonomy } from "./taxonomy.ts"

export interface Explained<Tag extends ErrorTag> extends Cause.YieldableError {
  readonly _tag: Tag
  /** The sentence of cause. `message` adds the taxonomy's remedy. */
  readonly summary: string
}

type Failure<Tag extends ErrorTag, Facts> = new (
  facts: Facts & { readonly sessionId?: string; readonly cause?: unknown }
) => Explained<Tag> & Readonly<Facts>

/**
 * Declares an error that carries facts and derives its message. A `sessionId` fact fills in the remedy, and `cause` is
 * the failure that led to this one.
 */
export const failure = <Tag extends ErrorTag, Facts extends object>(
  tag: Tag,
  // Effect yields an error through its `commit` method, which a fact of that name would hide.
  summarise: "commit" extends keyof Facts ? never : (facts: Facts) => string
) =>
  class extends Data.TaggedError(tag)<{ readonly sessionId?: string }> {
    get summary() {
      return summarise(this as unknown as Facts)
    }
    override get message() {
      const { remedy } = taxonomy[tag]
      return `${this.summary} ${remedy.replace("SEL", this.sessionId ? shortId(this.sessionId) : "<session>")}`
    }
  } as unknown as Failure<Tag, Facts>

/** Ends another program's words with exactly one full stop. */
export const sentence = (text: string) => `${text.trim().replace(/\.$/, "")}.`
