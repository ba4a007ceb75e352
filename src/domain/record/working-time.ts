import type { StoredEvent } from "./timeline.ts"

/**
 * The milliseconds that a session has spent `active` between two times. Waiting for a slot or a person doesn't count, and
 * neither does the machine's sleep.
 */
export const workingMillis = (createdAt: string, events: ReadonlyArray<StoredEvent>, from: string, to: string) => {
  const changes = [{ at: createdAt, status: "active" }, ...events.filter((event) => event.type === "status")]
  const activeWithin = (first: number, last: number) =>
    changes.reduce((total, { at, status }, index) => {
      const start = Math.max(Date.parse(at), first)
      const end = Math.min(Date.parse(changes[index + 1]?.at ?? to), last)
      return status === "active" ? total + Math.max(0, end - start) : total
    }, 0)
  const [first, last] = [Date.parse(from), Date.parse(to)]
  return events.reduce(
    (total, event) =>
      event.type === "slept"
        ? total - activeWithin(Math.max(first, Date.parse(event.from)), Math.min(last, Date.parse(event.at)))
        : total,
    activeWithin(first, last)
  )
}
