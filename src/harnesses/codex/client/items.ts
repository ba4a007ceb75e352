import { Either } from "effect"
import { decoder } from "../../../domain/decode.ts"
import type { Activity } from "../../../domain/observation.ts"
import { built, type FileChanges, Item } from "./protocol.ts"

const wordPart = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/gsy

/** What the agent wrote, out of the system shell that Codex wraps it in. Any other program stays in view. */
export const scriptOf = (command: string) => {
  const word = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/bin\/(?:ba|z|da)?sh -l?c (.+)$/s.exec(command)?.[1] ?? ""
  const parts = [...word.matchAll(wordPart)]
  if (word === "" || parts.reduce((length, [part]) => length + part.length, 0) !== word.length) return command
  return parts
    .map(([, single, double, escaped, bare]) => single ?? double?.replace(/\\([$`"\\])/g, "$1") ?? escaped ?? bare)
    .join("")
}

const changeLine = ({ path, kind }: FileChanges[number]) =>
  `${kind.type} ${path}${kind.move_path ? ` -> ${kind.move_path}` : ""}`

export const changesText = (changes: FileChanges) =>
  changes.map((change) => `${changeLine(change)}\n${change.diff.replace(/\n$/, "")}`).join("\n")

/** Null for the kinds that spex doesn't read, such as reasoning. */
export const itemOf = (value: unknown) => Either.getOrNull(decoder(built(Item))(value))

export const knownItems = (items: ReadonlyArray<unknown> = []) => items.flatMap((item) => itemOf(item) ?? [])

/** The name that a parent gave its sub-agent's task. Codex keeps it as a path below the root agent. */
export const taskName = (agentPath: string) => agentPath.replace(/^\/root\//, "")

/** The threads of the sub-agents that an item started. */
export const spawnedBy = (item: Item) => {
  if (item.type === "subAgentActivity") return item.kind === "started" ? [item.agentThreadId] : []
  return item.type === "collabAgentToolCall" && item.tool === "spawnAgent" ? item.receiverThreadIds : []
}

const ending = (status: string) => (status === "completed" ? null : status === "inProgress" ? "running" : status)

const lines = (...parts: ReadonlyArray<string | null | undefined>) => parts.filter(Boolean).join("\n") || null

const described = (item: Item): readonly [Activity["kind"], text: string, detail?: string | null] => {
  switch (item.type) {
    case "userMessage":
      return ["prompt", item.content.map(({ type, text }) => text ?? `[${type}]`).join("\n")]
    case "hookPrompt":
      return ["prompt", item.fragments.map(({ text }) => text).join("\n"), "from a hook"]
    case "agentMessage":
    case "plan":
      return ["message", item.text]
    case "commandExecution": {
      const end = typeof item.exitCode === "number" ? `exit ${item.exitCode}` : ending(item.status)
      return ["command", scriptOf(item.command), lines(end, item.aggregatedOutput)]
    }
    case "fileChange":
      return [
        "edit",
        item.changes.map(changeLine).join("\n"),
        lines(ending(item.status), ...item.changes.map(({ diff }) => diff))
      ]
    case "mcpToolCall":
      return [
        "tool",
        `${item.server}.${item.tool} ${JSON.stringify(item.arguments)}`,
        item.error?.message ?? ending(item.status)
      ]
    case "collabAgentToolCall":
      return ["tool", `${item.tool} ${item.prompt ?? item.receiverThreadIds.join(" ")}`, ending(item.status)]
    case "subAgentActivity":
      return ["tool", `sub-agent ${taskName(item.agentPath)} ${item.kind}`]
    case "sleep":
      return ["tool", `sleep for up to ${Math.ceil(item.durationMs / 1000)} s`]
    case "webSearch":
      return ["tool", `webSearch ${item.query}`]
  }
}

const states: Partial<Record<string, Activity["state"]>> = {
  inProgress: "running",
  failed: "failed",
  declined: "denied"
}

export const activityOf = (item: Item, atMs: number | null | undefined): Activity => {
  const [kind, text, detail = null] = described(item)
  const state = "status" in item ? states[item.status] : undefined
  return { id: item.id, at: atMs ? new Date(atMs).toISOString() : null, kind, text, detail, ...(state && { state }) }
}
