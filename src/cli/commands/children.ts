import type { Command } from "commander"
import { Effect } from "effect"
import type { SubagentRow } from "../../domain/observation.ts"
import { type ChildrenView, children } from "../../programs/observe/children.ts"
import { subcommand } from "../arguments.ts"
import { idOf } from "../named-sessions.ts"
import { run, shown } from "../run.ts"
import { type Colour, oneLine, paint, table } from "../text.ts"

const colours: Record<SubagentRow["status"], Colour> = {
  running: "cyan",
  success: "green",
  failed: "red",
  cancelled: "yellow"
}

const rowTable = (rows: ReadonlyArray<SubagentRow>) =>
  table(
    ["CHILD", "STATUS", "TYPE", "SUMMARY"],
    rows.map((row) => [row.childSessionId ?? "", [row.status, colours[row.status]], row.subagentType, row.summaryText])
  )

const childrenText = ({ tier, reason, rows }: ChildrenView) => {
  if (tier === "rich") return `Tier: rich\n${rows.length === 0 ? "No sub-agents." : rowTable(rows)}`
  const known = rows?.length ? `These are known, and there may be more:\n${rowTable(rows)}` : null
  return `${paint("yellow", `Tier: floor. ${oneLine(reason)}`)}\n${known ?? "Its sub-agents can't be seen from there."}`
}

export const addChildrenCommand = (session: Command) => {
  subcommand(session, "children <session>", "list a session's sub-agents", "spex session children 3fa9c1").action(
    (selector: string) => run(Effect.map(Effect.flatMap(idOf(selector), children), (seen) => shown(seen, childrenText)))
  )
}
