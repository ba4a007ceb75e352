/** The messages of a chaos run that the agents have saved, read from their own files with nothing of spex's. */
import { existsSync, readdirSync, readFileSync } from "node:fs"

const textOf = (content) => (typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("\n"))

/** What the user said, in one line of a Codex rollout or of a Claude Code transcript. */
const saidIn = ({ type, payload, message, attachment }) => {
  if (type === "response_item" && payload.role === "user") return textOf(payload.content)
  if (type === "user") return textOf(message.content)
  return attachment?.type === "queued_command" ? textOf(attachment.prompt) : ""
}

/** An agent that is killed can leave part of a line. */
const entryIn = (line) => {
  try {
    return JSON.parse(line)
  } catch {
    return {}
  }
}

/** An agent that takes a session over is given its messages again, so those are `repeated`. */
export const conversationOf = (file, texts) => {
  const within = (isHandOver) =>
    texts.flatMap(
      (text) => (text.includes("taking this task over") === isHandOver && text.match(/^Message \d+\./gm)) || []
    )
  return { file, messages: within(false), repeated: within(true) }
}

/** Each file's name holds the agent's id for the conversation. */
export const savedConversations = (home) =>
  [".codex/sessions", ".codex/archived_sessions", ".claude/projects"]
    .map((folder) => `${home}/${folder}`)
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((file) => file.endsWith(".jsonl"))
    .map((file) => conversationOf(file, readFileSync(file, "utf8").split("\n").map(entryIn).map(saidIn)))

/** No message is saved twice, whether in one conversation or in two, as when a task is launched again. */
export const auditRepeats = (conversations) => {
  const places = new Map()
  for (const { file, messages } of conversations) {
    for (const message of messages) places.set(message, [...(places.get(message) ?? []), file])
  }
  return [...places].flatMap(([message, files]) =>
    files.length > 1 ? `${message} ran twice: ${files.join(", ")}` : []
  )
}
