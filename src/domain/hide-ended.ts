import type { Session } from "./record/session.ts"
import type { SessionView } from "./record/view.ts"

/** Nobody has to close a self-started session, so a listing keeps only this many that ended, for this long. */
const kept = { sessions: 5, millis: 60 * 60 * 1000 }

/** `records` are oldest first. */
export const hideEnded = (views: ReadonlyArray<SessionView>, records: ReadonlyArray<Session>, now: number) => {
  // One terminal or desktop app holds many conversations in turn, so a live process counts only for its latest one.
  const current = new Set(
    new Map(records.map(({ id, agent: { process } }) => [`${process?.pid} ${process?.start}`, id])).values()
  )
  const hidden = new Set(
    views
      .filter(({ origin, status, approval }) => origin === "self-started" && status !== "active" && approval === null)
      .filter(({ id, liveness }) => liveness !== "online" || !current.has(id))
      .sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt))
      .filter(({ updatedAt }, rank) => rank >= kept.sessions || now - Date.parse(updatedAt) > kept.millis)
  )
  return views.filter((view) => !hidden.has(view))
}
