/** A time in the past, as a person types it. */

const unitMs: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }

const ago = /^(\d+(?:\.\d+)?) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?: ago)?$/
const timeOfDay = /^([01]?\d|2[0-3]):([0-5]\d)$/
const dated = /^(\d{4})-(\d\d)-(\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[+-]\d\d:?\d\d)?)?$/

/** Takes "8h", the last "18:00", "yesterday", or an ISO date, which is local unless it has a zone. Null for anything else. */
export const parseTime = (typed: string, now: Date) => {
  const text = typed.trim().toLowerCase()
  const dayStart = (back: number, hours = 0, minutes = 0) =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() - back, hours, minutes)
  if (text === "today" || text === "yesterday") return dayStart(text === "today" ? 0 : 1)

  const [, hours, minutes] = timeOfDay.exec(text)?.map(Number) ?? []
  if (hours !== undefined) return dayStart(dayStart(0, hours, minutes) > now ? 1 : 0, hours, minutes)

  const [, amount, unit = ""] = ago.exec(text) ?? []
  const [, year, month, day, time = "00:00", zone = ""] = dated.exec(text) ?? []
  const isRealDay = new Date(Number(year), Number(month) - 1, Number(day)).getDate() === Number(day)
  const found = new Date(
    amount !== undefined
      ? now.getTime() - Number(amount) * (unitMs[unit.charAt(0)] ?? 0)
      : isRealDay
        ? `${year}-${month}-${day}T${time}${zone.toUpperCase()}`
        : Number.NaN
  )
  return Number.isNaN(found.getTime()) ? null : found
}
