/** What the supervisor must have done once it is left alone. Records are read from the disk, as a command would help it. */
import { readdirSync, readFileSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { flat } from "../../test/support/record.js"
import { supervisorsIn } from "../lib/world.js"

export const storedRecords = ({ stateDir }) =>
  readdirSync(`${stateDir}/sessions`)
    .filter((name) => name.endsWith(".json"))
    .map((name) => flat(JSON.parse(readFileSync(`${stateDir}/sessions/${name}`, "utf8")).session))

const stuckAfterMs = 90_000

/** The records, once the supervisor has ended or has long changed nothing. */
export const settledRecords = async (world) => {
  let [last, changedAt] = ["", 0]
  for (;;) {
    const records = storedRecords(world)
    const revisions = records.map(({ id, revision }) => `${id}@${revision}`).join()
    if (revisions !== last) [last, changedAt] = [revisions, performance.now()]
    else if (supervisorsIn(world).length === 0 || performance.now() - changedAt > stuckAfterMs) return records
    await pause(1000)
  }
}

const leftUndone = ({ status, phase, forNextTurn, after, nativeId }, unlanded, isPaused) => {
  if (status === "active") return "reads active with no turn"
  if (status === "error") return null
  if (status === "queued") {
    const hasCause = after.some((id) => unlanded.has(id)) || (isPaused && nativeId === null)
    return hasCause ? null : "was left waiting for a turn"
  }
  if (forNextTurn.length > 0 && nativeId !== null) return "was left with a queued message"
  const isUnfinished = ["inLine", "checking", "reviewing", "landing"].includes(phase.name)
  return isUnfinished ? "was left waiting to land" : null
}

/** A session may wait only for a person: it is stopped, follows work that has not landed, or the queue is paused. */
export const auditWaiting = (records, isPaused) => {
  const unlanded = new Set(records.filter(({ landed }) => landed === null).map(({ id }) => id))
  return records.flatMap((record) => {
    const fault = record.stopped ? null : leftUndone(record, unlanded, isPaused)
    return fault === null ? [] : `${record.id} ${fault}`
  })
}
