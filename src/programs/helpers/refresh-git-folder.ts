import { Effect } from "effect"
import type { Session } from "../../domain/session.ts"
import { note } from "../../domain/transition.ts"
import { Git, Reporter } from "../../services/index.ts"
import { change } from "./record.ts"

/** Lets the next turn see the user's refs as they are now. No turn may be running. */
export const refreshGitFolder = (session: Session) =>
  Effect.gen(function* () {
    const saved = yield* (yield* Git).refresh(session)
    if (saved === null) return
    const text =
      "Its git folder was damaged, and has been made again from the last commit that could be read. Its files are as " +
      `they were.${saved.length === 0 ? "" : ` Its other commits are saved at ${saved.join(", ")}.`}`
    yield* change(session.id, note("notice", text))
    yield* (yield* Reporter).notice(text)
  })
