/** The order of the queue. A place is a list of numbers, compared from the first, so there is always room between two. */

export type Place = ReadonlyArray<number>

const at = (place: Place, index: number) => place[index] ?? Number.NEGATIVE_INFINITY

export const comparePlaces = (a: Place, b: Place) => {
  for (let index = 0; index < Math.max(a.length, b.length); index++)
    if (at(a, index) !== at(b, index)) return at(a, index) < at(b, index) ? -1 : 1
  return 0
}

/** A place after `before` and ahead of `after`. With no `before`, it is just ahead. */
export const placeBetween = (before: Place | null, after: Place): Place => {
  const justAhead = [...after.slice(0, -1), (after.at(-1) ?? 0) - 1]
  if (before === null || comparePlaces(before, justAhead) < 0) return justAhead
  // Nothing else starts with all of `before`, or `after` would, and then the place just ahead of it would have done.
  return [...before, 0]
}
