import { Effect } from "effect"
import type { Session } from "../domain/session.ts"
import { Git, Reporter, SessionStore } from "../services/index.ts"
import { harnessOf } from "./registry.ts"
import { materializeWorktree } from "./surface/materialize.ts"

/** Git fails on a worktree that another git is still adding or removing. */
const oneAtATime = <A, E, R>(edit: Effect.Effect<A, E, R>) =>
  Effect.scoped(Effect.flatMap(SessionStore, (store) => Effect.zipRight(store.lock("worktrees", "10 minutes"), edit)))

export const prepareWorktree = Effect.fn("prepareWorktree")(function* (session: Session) {
  yield* (yield* Reporter).progress("Making the worktree")
  yield* oneAtATime((yield* Git).addWorktree(session))
  yield* materializeWorktree((yield* harnessOf(session)).surface, session.worktree)
})

export const removeWorktree = (session: Session, head: string | null) =>
  Effect.flatMap(Git, (git) => oneAtATime(git.removeWorktree(session, head)))

/** For a worktree that no agent has worked in. */
export const discardWorktree = (session: Session) =>
  Effect.flatMap(Git, (git) => Effect.flatMap(git.head(session), (head) => removeWorktree(session, head)))
