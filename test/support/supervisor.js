import { existsSync, readFileSync } from "node:fs"
import { expect } from "vitest"
import { flat } from "./record.js"

/** Read with no spex command, since any would start a supervisor that had been killed. */
export const supervisorPid = (project) =>
  project.processes().find(({ command }) => command.includes("internal supervise"))?.pid ?? null

export const killSupervisor = async (project) => {
  await expect.poll(() => supervisorPid(project)).not.toBeNull()
  const pid = supervisorPid(project)
  process.kill(pid, "SIGKILL")
  await expect.poll(() => supervisorPid(project)).not.toBe(pid)
}

/** Sets `notify` to keep each session that it is told of, beside these other private settings. */
export const listenForNotifications = (project, settings = {}) => {
  const file = `${project.root}/notified`
  project.write(`${project.repo}/spex.local.json`, JSON.stringify({ notify: `cat >> ${file}`, ...settings }))
  return () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1).map(JSON.parse) : [])
}

export const groupedRecord = (project, session) => JSON.parse(readFileSync(project.recordFile(session), "utf8")).session

export const storedRecord = (project, session) => flat(groupedRecord(project, session))
