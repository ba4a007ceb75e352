// One session's live state: its events, its stored rows and its background work.
import { randomUUID } from "node:crypto"
import { saveRecord } from "./store.js"

export class Session {
  turnId = undefined
  turnCount = 0
  eventCount = 0
  /** Promises of work that keeps the process alive. */
  background = new Set()
  /** Results of that work, waiting for a turn of their own. */
  notifications = []
  /** Files the model has seen, and so may overwrite. */
  seen = new Set()

  constructor(record, { mode, hooks, provider, tools = [], alwaysBackground, onEvent, traceId = randomUUID() }) {
    Object.assign(this, { record, mode, hooks, provider, tools, alwaysBackground, onEvent, traceId })
    this.id = record.id
    // Follows the agent's `cd`; `record.cwd` stays where the session began.
    this.cwd = record.cwd
  }

  emit(type, payload) {
    const { id: sessionId, traceId, turnId } = this
    const seq = ++this.eventCount
    this.onEvent?.({ type, eventId: randomUUID(), seq, sessionId, timestamp: Date.now(), traceId, turnId, payload })
  }

  save() {
    saveRecord(this.record)
  }

  addRow(fields) {
    const { rows, createdAt } = this.record
    const rowId = rows.length + 1
    // Replayed rows get made-up times: the session's start plus a counter.
    const row = { rowId, turnId: this.turnId, createdAt: createdAt + rowId, createdAtSeq: rowId, ...fields }
    rows.push(row)
    this.save()
    return row
  }

  remind(text) {
    this.record.messages.push({ role: "user", content: `<system-reminder>\n${text}\n</system-reminder>` })
  }

  /** `work` resolves to the text that the model is told when it ends. */
  inBackground(work) {
    const task = work.then((text) => {
      this.background.delete(task)
      this.notifications.push(`<task-notification>\n${text}\n</task-notification>`)
    })
    this.background.add(task)
  }
}
