import { Effect } from "effect"
import type { Session } from "../domain/record/session.ts"
import { Files } from "./files.ts"

/** Each folder from the worktree's root down to `cwd`, both included. */
export const foldersDownTo = (worktree: string, cwd: string) =>
  cwd
    .slice(worktree.length)
    .split("/")
    .map((_, index, names) => worktree + names.slice(0, index + 1).join("/"))

/** The session's `cwd`. Once its branch has removed that folder or made it a link, the nearest real one above it. */
export const workingFolder = ({ worktree, cwd }: Pick<Session, "worktree" | "cwd">) =>
  Effect.gen(function* () {
    const files = yield* Files
    for (const folder of foldersDownTo(worktree, cwd).slice(1).reverse()) {
      if ((yield* files.exists(`${folder}/.`)) && (yield* files.realPath(folder)) === folder) return folder
    }
    return worktree
  })
