/**
 * No one source is right about every sub-agent, so the sources are laid over each other, joined by the ids that z-code
 * declares.
 */
import { Effect, Stream } from "effect"
import { isSpexError } from "../../domain/errors/index.ts"
import type { Children, SubagentRow } from "../../domain/observation.ts"
import type { Session } from "../../domain/record/session.ts"
import { EventPlane, Processes, Project, processLiveness } from "../../services/index.ts"
import { registeredCommand } from "./plugin.ts"
import { type Item, replayedChildren, storedChildren } from "./protocol.ts"
import { enclose, itsArguments } from "./sandbox.ts"
import type { RunEvent } from "./stream.ts"
import { runEvents, textAt } from "./stream.ts"

const endings = new Map<unknown, SubagentRow["status"]>([
  ["completed", "success"],
  ["failed", "failed"],
  ["stopped", "cancelled"]
])

const streamedChildren = (session: Session) =>
  Effect.gen(function* () {
    const rows = new Map<string, SubagentRow>()
    const take = ({ type, timestamp, payload }: RunEvent) => {
      const [childSessionId, parentToolCallId] = [
        textAt(payload, "childSessionId"),
        textAt(payload, "parentToolCallId")
      ]
      // Background-task events look the same, but have no `agentId`.
      if (type !== "session.updated" || childSessionId === null || textAt(payload, "agentId") === null) return
      const status = endings.get(payload.status)
      const row: SubagentRow = rows.get(childSessionId) ?? {
        kind: "subagent",
        subagentType: textAt(payload, "agentType") ?? "",
        status: "running",
        summaryText: textAt(payload, "description") ?? "",
        childSessionId,
        ...(parentToolCallId !== null && { parentToolCallId }),
        startedAt: timestamp
      }
      rows.set(childSessionId, {
        ...row,
        ...(payload.background === true && { backgrounded: true }),
        ...(status && { status, endedAt: timestamp, summaryText: textAt(payload, "error") ?? row.summaryText })
      })
    }
    yield* Stream.runForEach(runEvents(session), (event) => Effect.sync(() => take(event)))
    return [...rows.values()]
  })

/** To another process a live sub-agent looks `lost`, so that status means only that no end was stored. */
const rowOf = ({ childSessionId, toolCallId, subagentType, status, ...item }: Item): SubagentRow => {
  const ended = status === "success" || status === "failed" || status === "cancelled"
  return {
    kind: "subagent",
    subagentType,
    status: ended ? status : "running",
    summaryText: item.summary ?? item.title,
    childSessionId,
    ...(toolCallId !== undefined && { parentToolCallId: toolCallId }),
    ...(item.startedAt !== undefined && { startedAt: item.startedAt }),
    ...(ended && item.endedAt !== undefined && { endedAt: item.endedAt })
  }
}

const sameChild = (a: SubagentRow, b: SubagentRow) =>
  a.childSessionId !== undefined && b.childSessionId !== undefined
    ? a.childSessionId === b.childSessionId
    : a.parentToolCallId !== undefined && a.parentToolCallId === b.parentToolCallId

/** Each child of either list, with `merge` deciding for one that is in both. */
const overlay = (
  under: ReadonlyArray<SubagentRow>,
  over: ReadonlyArray<SubagentRow>,
  merge: (under: SubagentRow, over: SubagentRow) => SubagentRow
) => [
  ...under.map((row) => {
    const other = over.find((one) => sameChild(row, one))
    return other === undefined ? row : merge(row, other)
  }),
  ...over.filter((row) => !under.some((one) => sameChild(row, one)))
]

/** A read runs no file of the repository's, so a launcher that names one gives way to the user's own command. */
const serverCommand = ({ origin, launcher }: Session) =>
  Effect.gen(function* () {
    const { root } = yield* Project
    const pinned = origin === "dispatched" && !launcher.command.some((word) => word.includes(`${root}/`))
    return yield* (yield* Processes).resolve(pinned ? launcher.command : yield* registeredCommand)
  })

export const children = Effect.fn("children")(function* (session: Session) {
  const { nativeId } = session.agent
  const ended = (yield* processLiveness(session)) === "offline"
  let known: ReadonlyArray<SubagentRow> = yield* streamedChildren(session)

  const readFrom = (server: ReadonlyArray<string>, id: string) =>
    Effect.gen(function* () {
      const ask = yield* (yield* EventPlane).connect(server)
      known = overlay(known, (yield* storedChildren(ask, id)).map(rowOf), (streamed, stored) =>
        stored.status === "running"
          ? { ...streamed, ...stored, status: streamed.status, summaryText: streamed.summaryText }
          : { ...streamed, ...stored }
      )
      if (!ended) return
      // A replayed row reads `success` as soon as a background child was launched, and its times are made up.
      known = overlay(yield* replayedChildren(ask, id), known, ({ endedAt: _, ...replayed }, row) => ({
        ...replayed,
        ...row
      }))
    })

  const askServer = Effect.gen(function* () {
    if (nativeId === null) return yield* Effect.fail("no hook has given z-code's id for this session")
    const program = yield* serverCommand(session)
    // A sandboxed run keeps its conversation where its worker can write, so that is opened only in the sandbox.
    const confine = yield* enclose(session, () => Effect.succeed(""))
    yield* confine(itsArguments, session.worktree, (script) =>
      readFrom(["/bin/sh", "-c", script, "spex", ...program, "app-server", "--stdio"], nativeId)
    )
  })
  const why = yield* Effect.match(Effect.scoped(askServer), {
    onSuccess: () => null,
    onFailure: (error) => (isSpexError(error) ? error.summary : error)
  })

  // Children live inside z-code's process, so none outlives it.
  const cutShort = session.state.stopped ? "cancelled" : "failed"
  const rows = known
    .map((row): SubagentRow => (ended && row.status === "running" ? { ...row, status: cutShort } : row))
    .sort((a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0))
  return (
    why === null
      ? { tier: "rich", reason: null, rows }
      : { tier: "floor", reason: `z-code's app-server can't be read: ${why}`, rows: rows.length > 0 ? rows : null }
  ) satisfies Children
})
