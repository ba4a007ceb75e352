// JSON files in place of z-code's SQLite database. Like its tables, they are not an interface.
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs"
import { inHome, readJson } from "./files.js"

const folder = (...parts) => inHome("cli", "db", "stand-in", ...parts)
const fileOf = (id) => folder(`${encodeURIComponent(id)}.json`)

export const newRecord = (id, cwd) => ({ id, cwd, createdAt: Date.now(), messages: [], rows: [], children: [] })

export const loadRecord = (id) => readJson(fileOf(id))

export function saveRecord(record) {
  record.updatedAt = Date.now()
  mkdirSync(folder(), { recursive: true })
  // An app-server may be reading, and a database would never show it half a write.
  const draft = `${fileOf(record.id)}.${process.pid}`
  writeFileSync(draft, JSON.stringify(record))
  renameSync(draft, fileOf(record.id))
}

export function latestRecord(cwd) {
  return (existsSync(folder()) ? readdirSync(folder()) : [])
    .filter((name) => name.endsWith(".json"))
    .map((name) => readJson(folder(name)))
    .filter((record) => record.cwd === cwd && !record.parentId)
    .sort((a, b) => b.updatedAt - a.updatedAt)[0]
}
