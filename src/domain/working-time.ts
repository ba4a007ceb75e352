import type { TimelineEvent } from "./session.ts"

/** The milliseconds that a session has spent `active` between two times. Waiting for a slot or a person doesn't count. */
export const workingMillis = (createdAt: string, events: ReadonlyArray<TimelineEvent>, from: string, to: string) => {
  const changes = [{ at: createdAt, status: "active" }, ...events.filter((event) => event.type === "status")]
  return changes.reduce((total, { at, status }, index) => {
    const start = Math.max(Date.parse(at), Date.parse(from))
    const end = Math.min(Date.parse(changes[index + 1]?.at ?? to), Date.parse(to))
    return status === "active" ? total + Math.max(0, end - start) : total
  }, 0)
}
