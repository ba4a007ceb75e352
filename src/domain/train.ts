/**
 * Work that waits is merged in order, as the cars of a train, and checked together. Each car's commit holds all the cars
 * before it, so a check of any one is a check of the train up to there.
 */

/** A longer train saves few checks, and takes more to search when one fails. */
export const longestTrain = 16

/** A check has to fail this often on one commit before anyone is blamed. */
export const runsToFail = 2

export type TrainStep =
  /** Check the first `cars` together. If that passes, they land. */
  | { readonly kind: "check"; readonly cars: number }
  /** The first car fails by itself, and the rest have to be merged again without it. */
  | { readonly kind: "blameFirst" }

/** `failures` says, for each car that has not landed, how often the check has failed on its commit. */
export const nextTrainStep = (failures: ReadonlyArray<number>): TrainStep => {
  const failing = failures.findIndex((times) => times > 0)
  if (failing < 0) return { kind: "check", cars: failures.length }
  if (failing > 0) return { kind: "check", cars: Math.ceil(failing / 2) }
  return (failures[0] ?? 0) < runsToFail ? { kind: "check", cars: 1 } : { kind: "blameFirst" }
}
