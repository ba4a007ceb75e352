import type { Command } from "commander"
import { Effect } from "effect"
import { closedConversation, closedHistory, closedSession, listClosed } from "../../programs/observe/closed.ts"
import type { ListOptions } from "../../programs/observe/sessions.ts"
import { hasStatus } from "../../programs/observe/sessions.ts"
import { prune } from "../../programs/session/prune.ts"
import { Reporter } from "../../services/index.ts"
import { activityEntry } from "../activity-text.ts"
import { positiveNumber, subcommand } from "../arguments.ts"
import { closedDetails, closedTable, diskUseText, prunedText } from "../closed-text.ts"
import { idOf } from "../named-sessions.ts"
import { type Action, run, shown } from "../run.ts"
import { timelineEntry } from "../session-text.ts"

/** An open session comes first, so a closed one never takes a selector from it. */
export const openOrClosed = (selector: string, open: (id: string) => Action, closed: (selector: string) => Action) =>
  Effect.matchEffect(idOf(selector), {
    onSuccess: open,
    onFailure: (error): Action => (error._tag === "UnknownSession" ? closed(selector) : error)
  })

export const listOfClosed = ({ status }: ListOptions) =>
  Effect.gen(function* () {
    const { sessions, corrupt } = yield* listClosed
    for (const { message } of corrupt) yield* (yield* Reporter).notice(`spex: ${message}`)
    return shown(sessions.filter(hasStatus(status)), closedTable)
  })

export const showClosed = (selector: string) => Effect.map(closedSession(selector), (one) => shown(one, closedDetails))

export const logOfClosed = (selector: string, full: boolean): Action =>
  Effect.gen(function* () {
    const { id, historyError } = yield* closedSession(selector)
    if (!full) return shown(yield* closedConversation(id), (events) => events.map(timelineEntry).join("\n"))
    if (historyError !== null) {
      yield* (yield* Reporter).notice(`spex: What the agent did could not be archived. ${historyError}`)
    }
    return shown(yield* closedHistory(id), (all) => all.map((one) => activityEntry(one)).join("\n"))
  })

export const addPruneCommand = (session: Command) =>
  subcommand(
    session,
    "prune [closed...]",
    "show the disk that closed sessions use, and delete those that you choose",
    "spex session prune",
    "spex session prune --older-than 30"
  )
    .option("--older-than <days>", "delete those that were closed at least this long ago", positiveNumber)
    .option("--all", "delete every one")
    .option("--force", "also delete those that hold work which never landed, and that work")
    .action((sessions: ReadonlyArray<string>, options: { olderThan?: number; all?: true; force?: true }) => {
      const { olderThan, all, force } = options
      const text = sessions.length > 0 || olderThan !== undefined || all ? prunedText : diskUseText
      run(Effect.map(prune({ sessions, olderThanDays: olderThan, all, force }), (done) => shown(done, text)))
    })
