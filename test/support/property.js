import { FastCheck as fc } from "effect"

/** A seeded property, so that every run tries the same cases. */
export const check = (arbitrary, holds, numRuns = 200) => fc.assert(fc.property(arbitrary, holds), { seed: 1, numRuns })

/** Text joined from these pieces, which reaches a parser's branches as random characters would not. */
export const madeOf = (pieces, options) =>
  fc.array(fc.constantFrom(...pieces), options).map((chosen) => chosen.join(""))

/** Cuts a string or a buffer at these places, each taken modulo its length. */
export const cut = (whole, places) => {
  const ends = [...places.map((place) => place % (whole.length + 1)).sort((a, b) => a - b), whole.length]
  return ends.map((end, index) => whole.slice(ends[index - 1] ?? 0, end))
}
