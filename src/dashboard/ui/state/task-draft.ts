/** A task's options as drafts. A form's drafts have names that start with the form's own, such as `new.`. */
import type { Board, LaunchOptions } from "../../protocol.ts"
import { draftOf } from "./storage.ts"

/** These belong to one task. The agent, its model and its effort are habits, and stay for the next. */
export const taskFields = ["prompt", "title", "base", "branch", "image", "after", "finish", "reviewer", "first"]

export const launcherIn = (form: string, options: LaunchOptions | null) =>
  options?.launchers.find(({ launcher }) => launcher.name === draftOf(`${form}.launcher`)) ??
  options?.launchers.find(({ isDefault }) => isDefault)

export const sessionsToFollow = ({ sessions }: Board, repository: string) =>
  sessions.filter((one) => one.repository === repository && one.origin === "dispatched" && one.landed === null)

/** A choice that was made in another repository doesn't count. */
export const afterIn = (form: string, board: Board, repository: string) =>
  draftOf(`${form}.after`)
    .split("\n")
    .filter((id) => sessionsToFollow(board, repository).some((one) => one.id === id))

/** The options that a launch, an import and an edit all take. */
export const optionsIn = (form: string, options: LaunchOptions | null, board: Board, repository: string) => {
  const [given, chosen] = [(name: string) => draftOf(`${form}.${name}`).trim() || undefined, launcherIn(form, options)]
  return {
    base: given("base"),
    launcher: chosen?.launcher.name,
    model: chosen?.takes.model ? given("model") : undefined,
    effort: chosen?.takes.effort ? given("effort") : undefined,
    after: afterIn(form, board, repository),
    finish: given("finish"),
    reviewer: given("reviewer"),
    first: given("first") !== undefined || undefined
  }
}
