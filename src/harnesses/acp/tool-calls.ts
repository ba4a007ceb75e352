/** A tool call of the protocol's, in spex's words. */
import { clip } from "../../domain/naming.ts"
import type { Activity } from "../../domain/observation.ts"
import { at, textsAt } from "./users-settings.ts"
import type { ToolCall } from "./wire.ts"

/** A later report leaves out what has not changed. */
export const updated = (before: ToolCall | undefined, report: ToolCall): ToolCall => ({
  ...before,
  ...Object.fromEntries(Object.entries(report).filter(([, value]) => value != null)),
  toolCallId: report.toolCallId
})

export const pathsOf = ({ locations }: ToolCall) => (locations ?? []).map(({ path }) => path)

export const subjectOf = (call: ToolCall) =>
  (call.kind === "execute" && textsAt(call.rawInput, "command")[0]) ||
  (call.kind === "edit" && pathsOf(call).join(", ")) ||
  call.title ||
  "a tool"

export const hasEnded = ({ status }: ToolCall) => status === "completed" || status === "failed"

export const activityOf = (call: ToolCall, cwd: string, isDenied: boolean): Omit<Activity, "at"> => {
  const code = at(call.rawOutput, "metadata", "exit")
  const output = (call.content ?? []).flatMap(({ content }) => content?.text ?? []).join("\n")
  const hasFailed = call.status === "failed" || (typeof code === "number" && code !== 0)
  const state = isDenied ? "denied" : !hasEnded(call) ? "running" : hasFailed ? "failed" : null
  return {
    id: call.toolCallId,
    kind: call.kind === "execute" ? "command" : call.kind === "edit" ? "edit" : "tool",
    text: call.kind === "edit" ? subjectOf(call).replaceAll(`${cwd}/`, "") : subjectOf(call),
    detail:
      state === "running" ? state : clip([code ? `exit ${code}` : [], output].flat().join("\n").trim(), 65_536) || null,
    ...(state && { state })
  }
}
