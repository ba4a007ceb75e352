import type { ClosedView } from "../domain/closing.ts"
import { count, shortId } from "../domain/naming.ts"
import type { Closed } from "../programs/session/close.ts"
import type { ClosedUse, Pruned } from "../programs/session/prune.ts"
import { pulseFacts } from "./activity-text.ts"
import { age, type Cell, facts, oneLine, paint, plain, table } from "./text.ts"

/** Where the work that did not land is, and how to get it back. */
export const savedWorkLines = ({ rescued, kept }: Pick<Closed, "rescued" | "kept">) => [
  ...(kept === null ? [] : [`The ignored files that it made or changed are kept in ${oneLine(kept)}`]),
  ...rescued.map(({ ref, nested, restore }) =>
    nested === null
      ? `Its work is saved at ${ref}. To get it back:\n  ${plain(restore)}`
      : `Work in ${oneLine(nested)} is saved at ${ref}. To get it back, run this in a clone of that repository:\n  ${plain(restore)}`
  )
]

const outcomeOf = ({ landed, reverted, base, rescued }: ClosedView): Cell => {
  if (reverted !== null) return [`reverted by ${reverted.slice(0, 12)}`, "yellow"]
  if (landed !== null) return [`landed${base === null ? "" : ` on ${base}`} as ${landed.slice(0, 12)}`, "green"]
  return rescued.length > 0 ? ["saved, not landed", "yellow"] : ["nothing to land", "dim"]
}

export const closedTable = (sessions: ReadonlyArray<ClosedView>) =>
  sessions.length === 0
    ? "No closed sessions."
    : table(
        ["ID", "CLOSED", "WORK", "TITLE"],
        sessions.map((one) => [shortId(one.id), age(one.closedAt), outcomeOf(one), one.title])
      )

export const closedDetails = (session: ClosedView) =>
  [
    `${paint("bold", shortId(session.id))}  ${paint("dim", "closed")}  ${oneLine(session.title)}`,
    facts([
      ["id", session.id],
      ["launcher", session.launcher],
      ["branch", session.branch],
      ["node", session.node],
      ["work", outcomeOf(session)[0] ?? null],
      ["pull request", session.pullRequest?.url ?? null],
      ["native id", session.nativeId],
      ["created", session.createdAt],
      ["closed", `${session.closedAt} (${age(session.closedAt)} ago)`],
      ...pulseFacts({ usage: session.usage, lastActivity: null })
    ]),
    ...(session.note === null ? [] : [plain(session.note)]),
    ...savedWorkLines(session)
  ].join("\n\n")

const size = (bytes: number) => {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10))
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${["B", "KiB", "MiB", "GiB"][power]}`
}

const total = (uses: ReadonlyArray<ClosedUse>) =>
  size(uses.reduce((sum, { bytes }) => sum + bytes.archive + bytes.kept + bytes.rescued, 0))

export const diskUseText = ({ remaining }: Pruned) => {
  if (remaining.length === 0) return "No closed sessions."
  const rows = remaining.map(({ id, closedAt, bytes, holdsWork, title }) => [
    shortId(id),
    closedAt === null ? "" : age(closedAt),
    size(bytes.archive),
    holdsWork ? size(bytes.kept + bytes.rescued) : "",
    title ?? "(damaged archive)"
  ])
  return [
    table(["ID", "CLOSED", "ARCHIVE", "SAVED WORK", "TITLE"], rows),
    `${total(remaining)} in all. To delete some, name them, or add --older-than DAYS or --all.`
  ].join("\n\n")
}

export const prunedText = ({ deleted, spared, remaining }: Pruned) =>
  [
    `Deleted ${count(deleted.length, "closed session")} (${total(deleted)}). Left: ${remaining.length} (${total(remaining)}).`,
    ...spared.map(
      ({ id }) => `${shortId(id)} stays, as it holds work that never landed. Add --force to delete that too.`
    )
  ].join("\n")
