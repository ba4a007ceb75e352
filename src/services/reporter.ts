import { Context, Effect } from "effect"

export interface Reports {
  /** What the command is doing now. */
  readonly progress: (text: string) => Effect.Effect<void>
  /** Something that the user should know, beside the result. */
  readonly notice: (text: string) => Effect.Effect<void>
  /** A piece of another program's output. */
  readonly output: (text: string) => Effect.Effect<void>
}

const silent = () => Effect.void

/** How a program speaks to its front end while it runs. Silent by default. */
export class Reporter extends Context.Reference<Reporter>()("spex/Reporter", {
  defaultValue: (): Reports => ({ progress: silent, notice: silent, output: silent })
}) {}
