/** `log --full` and `log --follow`. */
import { Chunk, Effect, Stream } from "effect"
import { lendTerminal } from "../layers/node/terminal.ts"
import { follow, history, standings } from "../programs/observe/activity.ts"
import { Reporter } from "../services/index.ts"
import { activityEntry } from "./activity-text.ts"
import { type Action, emit, shown, wantsJson } from "./run.ts"
import { statusEntry } from "./session-text.ts"

/** How much of a command's output or a diff goes by while following. */
const detailLines = 8

/** As git does it: the user's own pager, which for `less` keeps colours and quits if the text fits. */
const pager = ["/bin/sh", "-c", `export LESS="\${LESS-FRX}"; eval "exec \${PAGER:-$(command -v less || echo cat)}"`]

export const fullLog = (id: string): Action =>
  Effect.gen(function* () {
    if (!wantsJson && !process.stdout.isTTY) {
      return yield* Effect.as(
        Stream.runForEach(history(id), (one) => emit(one, () => activityEntry(one))),
        null
      )
    }
    const { progress } = yield* Reporter
    yield* progress("Reading the history")
    const all = Chunk.toReadonlyArray(yield* Stream.runCollect(history(id)))
    if (wantsJson || all.length === 0) return shown(all, () => "The agent has done nothing yet.")
    yield* progress("")
    yield* lendTerminal({ argv: pager }, all.map((one) => `${activityEntry(one)}\n`).join(""))
    return null
  })

/** Changes of status are printed too, or an agent that waits for an answer would only look quiet. */
export const followLog = (id: string, full: boolean): Action => {
  const activities = Stream.map(follow(id, full ? Number.POSITIVE_INFINITY : undefined), (one) =>
    emit(one, () => activityEntry(one, full ? undefined : detailLines))
  )
  const statuses = Stream.map(standings(id), ({ updatedAt: at, status, proposal, note }) =>
    emit({ kind: "status", at, status, proposal, note }, () => statusEntry({ at, status, proposal, note }))
  )
  return Effect.as(
    Stream.runForEach(Stream.merge(activities, statuses), (print) => print),
    null
  )
}
