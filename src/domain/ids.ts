import { Schema } from "effect"

/**
 * An id that can't be passed where another kind is wanted. The brand is optional so that a plain string still fits,
 * as when a library user passes an id that they have stored.
 */
type Branded<Kind extends string> = string & { readonly idOf?: Kind }

/** spex's own id for a session. */
export type SessionId = Branded<"session">
export const SessionId: Schema.Schema<SessionId> = Schema.String

/** The agent's own id for a conversation, or for one of its sub-agents. */
export type NativeId = Branded<"conversation">
export const NativeId: Schema.Schema<NativeId> = Schema.String

/** The agent's own id for one turn. */
export type TurnId = Branded<"turn">
export const TurnId: Schema.Schema<TurnId> = Schema.String
