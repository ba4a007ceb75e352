import { Effect } from "effect"
import type { Session } from "../../domain/record/session.ts"
import { remark } from "../../domain/record/transition.ts"
import { Reporter, Worktrees } from "../../services/index.ts"
import { change } from "./change.ts"

/** Lets the next turn see the user's refs as they are now. No turn may be running. */
export const refreshGitFolder = (session: Session) =>
  Effect.gen(function* () {
    const saved = yield* (yield* Worktrees).refresh(session)
    if (saved === null) return
    const text =
      "Its git folder was damaged, and has been made again from the last commit that could be read. Its files are as " +
      `they were.${saved.length === 0 ? "" : ` Its other commits are saved at ${saved.join(", ")}.`}`
    yield* change(session.id, remark(text))
    yield* (yield* Reporter).notice(text)
  })
