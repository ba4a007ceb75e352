import * as fs from "node:fs"
import { join } from "node:path"
import { watchesTools } from "../../domain/record/gate-state.ts"
import { announcedPrompt } from "../../domain/record/outbox.ts"
import type { Session } from "../../domain/record/session.ts"
import { hintsFolder } from "../../domain/state-paths.ts"
import { removeEmptyFolders } from "../files.ts"
import { makePrivateFolder } from "../node/disk.ts"

const prompt = "prompt"

/** A mended record may not hold the prompt that the hook script was allowed to skip. */
export const withdrawSkip = (home: string, { worktree }: Session) =>
  fs.rmSync(join(hintsFolder(home, worktree), prompt), { force: true })

/**
 * Keeps the files that let the hook script end before Node starts. Permission to skip is withdrawn before `commit` and
 * granted after it, so a kill in between only costs a hook its short cut.
 */
export const withHints = (home: string, previous: Session | null, next: Session | null, commit: () => void) => {
  const session = next ?? previous
  if (session === null) return commit()
  const folder = hintsFolder(home, session.worktree)
  const watch = `watch.${session.id}`
  const set = (name: string) => {
    makePrivateFolder(folder)
    fs.writeFileSync(join(folder, name), "1")
  }
  const clear = (name: string) => fs.rmSync(join(folder, name), { force: true })
  const [watched, watches] = [previous, next].map((one) => one !== null && watchesTools(one))
  const [announced, announces] = [previous, next].map((one) => one && announcedPrompt(one))

  if (watches && !watched) set(watch)
  if (announced && announces !== announced) clear(prompt)
  commit()
  if (watched && !watches) clear(watch)
  if (announces && announces !== announced) set(prompt)
  if (next === null) removeEmptyFolders(folder, home)
}
