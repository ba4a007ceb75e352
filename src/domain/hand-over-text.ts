import { quoted } from "./feedback-text.ts"
import { limits } from "./limits.ts"
import { clip, shellWord } from "./naming.ts"
import type { Session } from "./record/session.ts"
import type { StoredEvent } from "./record/timeline.ts"
import { usersMessages } from "./record/timeline.ts"

/** The first prompt of an agent that takes a session over. `later` are the messages that wait for a turn of their own. */
export const handOverPrompt = (
  events: ReadonlyArray<StoredEvent>,
  later: ReadonlyArray<string>,
  { base, landing }: Session
) => {
  const task = usersMessages(events).filter(({ id }) => !later.includes(id ?? ""))
  const notes = events.flatMap((one) => (one.type === "status" && one.by === "worker" && one.note ? [one.note] : []))
  const sentBack =
    landing.sentBack &&
    events.slice(events.findLastIndex(({ type }) => type === "sentBack")).find((one) => one.type === "message")
  const text = [
    "You are taking this task over from another agent. Its commits are on your branch, and its uncommitted files are in your worktree. " +
      `Look at "git status" and "git log${base === null ? "" : ` ${shellWord(base)}..`}" first, carry on from there, and declare as usual.`,
    ...task.map(({ text }, index) => `${index === 0 ? "The task" : "The developer added"}:\n\n${text}`),
    ...(notes.length === 0
      ? []
      : [`What that agent said, oldest first:\n${quoted(notes.join("\n\n"), limits.noteCharacters)}`]),
    ...(sentBack ? [`It had been told this:\n\n${sentBack.text}`] : [])
  ].join("\n\n")
  return {
    text: clip(text, limits.messageCharacters),
    images: task.flatMap(({ images = [] }) => images).slice(0, limits.imagesPerMessage)
  }
}
