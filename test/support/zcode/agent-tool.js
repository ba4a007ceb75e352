// Sub-agents. A child has no hooks and no Agent tool, so nothing gates its edits and it never nests.
import { randomUUID } from "node:crypto"
import { mkdirSync, writeFileSync } from "node:fs"
import { inHome } from "./files.js"
import { atExit } from "./processes.js"
import { Session } from "./session.js"
import * as is from "./shape.js"
import { newRecord } from "./store.js"
import { runTurn } from "./turn.js"

// Records the child everywhere an observer could look, and returns the function that records its end.
function announce(parent, child, prompt) {
  const { agentId, agentType, childSessionId, parentToolCallId, description, background, outputFile } = child
  const folder = inHome("cli", "agents", parent.id, agentId)
  const writeMetadata = (state) => {
    const ids = { agentId, childSessionId, parentSessionId: parent.id, parentToolUseId: parentToolCallId }
    const createdAt = new Date(child.startedAt).toISOString()
    const metadata = { ...ids, profileId: agentType, description, outputFile, createdAt, ...state }
    mkdirSync(folder, { recursive: true })
    writeFileSync(`${folder}/metadata.json`, JSON.stringify(metadata, null, 2))
  }
  const lifecycle = { agentId, agentType, childSessionId, parentToolCallId, ...(background && { background }) }
  // A background child is also a background task, whose look-alike events have no `agentId`.
  const task = {
    taskId: agentId,
    toolCallId: parentToolCallId,
    toolName: "Agent",
    taskKind: "subagent",
    childSessionId
  }

  writeMetadata({ status: "running" })
  parent.record.children.push(child)
  parent.addRow({
    kind: "subagent",
    parentToolCallId,
    childSessionId,
    subagentType: agentType,
    summaryText: description
  })
  parent.emit("session.updated", { ...lifecycle, description, prompt, status: "running" })
  if (background) parent.emit("session.updated", { ...task, description, status: "running" })

  return (status, report, totals) => {
    const error = status === "completed" ? undefined : report
    Object.assign(child, { status, report, endedAt: Date.now() })
    writeFileSync(outputFile, report)
    writeMetadata({ status, error, completedAt: new Date(child.endedAt).toISOString() })
    parent.save()
    if (background) parent.emit("session.updated", { ...task, status: status === "stopped" ? "cancelled" : status })
    const totalDurationMs = child.endedAt - child.startedAt
    parent.emit("session.updated", { ...lifecycle, status, outputFile, error, totalDurationMs, ...totals })
  }
}

async function runChild(parent, child, prompt) {
  const record = { ...newRecord(child.childSessionId, parent.record.cwd), parentId: parent.id }
  const session = new Session(record, { ...parent, hooks: [], tools: parent.tools.filter((tool) => tool !== agent) })
  session.cwd = parent.cwd
  session.save()
  const finish = announce(parent, child, prompt)
  const forget = atExit(() => finish("stopped", "The sub-agent was stopped."))
  try {
    const { response, usage, toolCallCount } = await runTurn(session, prompt, "startup")
    finish("completed", response, { totalTokens: usage.totalTokens, totalToolUseCount: toolCallCount })
  } catch (error) {
    finish("failed", error.message)
  }
  forget()
}

export const agent = {
  name: "Agent",
  risk: { riskLevel: "low", sideEffectScope: "session" },
  accepts: is.loose({ description: is.filled, prompt: is.filled, subagent_type: is.optional(is.filled) }),
  async run(parent, { description, prompt, subagent_type = "general-purpose", run_in_background }, parentToolCallId) {
    const agentId = `agent_${randomUUID()}`
    const identity = { agentId, agentType: subagent_type, childSessionId: `sess_subagent_${agentId}`, description }
    const outputFile = inHome("cli", "agents", parent.id, agentId, "output.txt")
    const background = parent.alwaysBackground || run_in_background === true
    const child = { ...identity, parentToolCallId, outputFile, background, startedAt: Date.now(), status: "running" }
    const finished = runChild(parent, child, prompt)
    if (background) {
      parent.inBackground(finished.then(() => `Sub-agent ${agentId} ${child.status}:\n${child.report}`))
      return {
        content: `The sub-agent is running in the background.\nagentId: ${agentId}`,
        response: {
          status: "async_launched",
          isAsync: true,
          ...identity,
          prompt,
          backgroundTaskId: agentId,
          outputFile
        }
      }
    }
    await finished
    if (child.status === "failed") throw new Error(child.report)
    const content = [{ type: "text", text: child.report }]
    return { content: child.report, response: { status: "completed", ...identity, prompt, content } }
  }
}
