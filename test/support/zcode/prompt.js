// `zcode --prompt`: one turn, then as many more as background work brings about.
import { randomUUID } from "node:crypto"
import { readFileSync } from "node:fs"
import { resolve } from "node:path"
import { agent } from "./agent-tool.js"
import { bash } from "./bash-tool.js"
import { edit, read, write } from "./file-tools.js"
import { loadDotenv } from "./files.js"
import { loadHooks } from "./hook-sources.js"
import { loadProvider } from "./provider.js"
import { Session } from "./session.js"
import { latestRecord, loadRecord, newRecord } from "./store.js"
import { runTurn } from "./turn.js"

const printLine = (value) => console.log(JSON.stringify(value))

function storedRecord({ resume, cwd }) {
  const record = resume === undefined ? latestRecord(cwd) : loadRecord(resume)
  if (record?.cwd !== cwd) throw new Error(`No session to resume in ${cwd}`)
  return record
}

// An attachment has the budget of a Read: 2,000 lines and 25,000 tokens, where a Chinese character weighs double.
function attachment(path) {
  const text = readFileSync(path, "utf8").split("\n").slice(0, 2000).join("\n")
  const tokens = (text.length + (text.match(/[\u4e00-\u9fff]/g)?.length ?? 0)) / 3
  return `Attached ${path}:\n${tokens > 25_000 ? text.slice(0, (text.length * 0.85 * 25_000) / tokens) : text}`
}

export async function runPrompt(options) {
  const { prompt, cwd, mode, format, disallowed, alwaysBackground } = options
  if (prompt.trim() === "") throw new Error("--prompt is empty.")
  // Even `/usr/x is broken` is taken for a slash command, and the run counts as a success.
  if (prompt.trim().startsWith("/")) return console.log(`Unknown command: ${prompt.trim().split(/\s/)[0]}`)

  loadDotenv(cwd)
  const resumes = options.continue || options.resume !== undefined
  const record = resumes ? storedRecord(options) : newRecord(`sess_${randomUUID()}`, cwd)
  record.mode = mode
  const session = new Session(record, {
    mode,
    alwaysBackground,
    hooks: loadHooks(cwd),
    provider: loadProvider(),
    tools: [bash, read, write, edit, agent].filter(({ name }) => !disallowed.includes(name)),
    onEvent: format === "stream-json" ? printLine : undefined
  })

  for (const path of options.attach ?? []) session.remind(attachment(resolve(cwd, path)))
  let { response, usage } = await runTurn(session, prompt, resumes ? "resume" : "startup")
  const { id: sessionId, traceId, turnId } = session
  // No time limit: a server started in the background keeps the process alive for good.
  while (session.background.size > 0 || session.notifications.length > 0) {
    if (session.notifications.length === 0) await Promise.race(session.background)
    response = (await runTurn(session, session.notifications.splice(0).join("\n"))).response || response
  }

  const projection = { status: "idle", turnCount: session.turnCount }
  const summary = { sessionId, traceId, turnId, response, usage, eventCount: session.eventCount, projection }
  if (format === "stream-json") printLine({ type: "result", ...summary })
  else console.log(format === "json" ? JSON.stringify(summary, null, 2) : response)
}
