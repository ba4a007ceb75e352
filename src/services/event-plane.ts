import { Context, type Effect, type Schema, type Scope } from "effect"

/** A failure is a phrase saying why: it becomes the reason for falling to the floor. */
export type Ask = <A, I>(method: string, params: object, reply: Schema.Schema<A, I>) => Effect.Effect<A, string>

/** The rich tier of an agent that has no shared server. It exists only while someone asks, and no gate gets it. */
export class EventPlane extends Context.Tag("spex/EventPlane")<
  EventPlane,
  {
    /** Runs an app-server on stdio until the scope ends. Its own requests are refused, and spex ignores its hooks. */
    readonly connect: (argv: ReadonlyArray<string>) => Effect.Effect<Ask, never, Scope.Scope>
  }
>() {}
