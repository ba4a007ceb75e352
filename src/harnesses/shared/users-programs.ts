/** What all agents do about the programs that they start outside their own sandboxes, such as hooks and MCP servers. */

import { Effect } from "effect"
import { wordsIn } from "../../domain/holds/loaded-code.ts"
import type { Session } from "../../domain/record/session.ts"
import { lineToAdd } from "../../domain/sandbox/advice.ts"
import { isInside } from "../../domain/sandbox/policy.ts"
import { tellRecord } from "../../services/agent-reports.ts"
import { Files, Project, SessionStore } from "../../services/index.ts"

/**
 * Whether a command of the user's own needs none of the project's files. Started in their home folder, it then runs
 * nothing that a worker wrote.
 */
export const canStartAway = (argv: ReadonlyArray<string>, { worktree }: Session) =>
  Effect.gen(function* () {
    const [files, { root }] = yield* Effect.all([Files, Project])
    const words = argv.flatMap(wordsIn)
    if (words.some((word) => /^\.\.?(\/|$)|CLAUDE_PROJECT_DIR|^\$?PWD\b/.test(word) || isInside(word, root)))
      return false
    const paths = words
      .filter((word) => /^[^/].*[./]/.test(word))
      .flatMap((word) => [`${root}/${word}`, `${worktree}/${word}`])
    return !(yield* Effect.exists(paths, files.exists))
  })

/** The start of a command that runs the rest of its words in a folder. */
export const inFolder = (folder: string) => ["/bin/sh", "-c", 'cd "$0" && exec "$@"', folder]

/** Puts a notice in the session's timeline, unless it is there. A trial has no timeline. */
export const tellOnce = ({ id }: Session, text: string) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const isTold = (yield* store.timeline(id)).some((event) => event.type === "notice" && event.text === text)
    if (!isTold) yield* tellRecord(id, { kind: "remark", text })
  }).pipe(Effect.catchTag("UnknownSession", () => Effect.void))

export const tellSwitchedOff = (session: Session, what: string, entry: string) =>
  tellOnce(
    session,
    `${what} is switched off in this session, as spex can't confine it. To run it with your rights, add ${lineToAdd("unconfined", [entry])}.`
  )
