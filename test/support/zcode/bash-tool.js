import { randomUUID } from "node:crypto"
import { writeFileSync } from "node:fs"
import { join, sep } from "node:path"
import { readText } from "./files.js"
import { sessionVariables } from "./hooks.js"
import { runProcess, withTempDir } from "./processes.js"
import * as is from "./shape.js"

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`

function shell(session, command, timeoutMs) {
  return withTempDir("zcode-bash-", async (dir) => {
    const [out, pwd, script] = ["out", "pwd", "script"].map((name) => join(dir, name))
    // Output goes to a file so that a stray `server &` can't hold the call open.
    const wrapper = `exec >${quote(out)} 2>&1 </dev/null; eval "$(<${quote(script)})" && pwd -P >${quote(pwd)}`
    writeFileSync(script, command)
    const end = await runProcess("bash", ["-c", wrapper], {
      cwd: session.cwd,
      // Unlike a hook, the shell is told the project directory in which the session began.
      env: sessionVariables(session.record),
      timeoutMs
    })
    return { ...end, output: (readText(out) ?? "").trimEnd().slice(0, 30_000), cwd: readText(pwd)?.trimEnd() }
  })
}

function inBackground(session, command, toolCallId) {
  const task = { taskId: `bash_${randomUUID()}`, toolCallId, toolName: "Bash", taskKind: "bash", command }
  session.emit("session.updated", { ...task, status: "running" })
  session.inBackground(
    shell(session, command).then(({ code }) => {
      session.emit("session.updated", { ...task, status: code === 0 ? "completed" : "failed" })
      return `Background command ${task.taskId} ended with exit code ${code}.`
    })
  )
  return { content: `Started ${task.taskId} in the background.`, response: { backgroundTaskId: task.taskId } }
}

export const bash = {
  name: "Bash",
  risk: { riskLevel: "high", sideEffectScope: "system" },
  accepts: is.loose({
    command: is.filled,
    timeout: is.optional(is.positive),
    run_in_background: is.optional(is.boolean)
  }),
  async run(session, { command, timeout = 120_000, run_in_background }, toolCallId) {
    if (run_in_background) return inBackground(session, command, toolCallId)
    const { code, error, output, cwd } = await shell(session, command, timeout)
    const root = session.record.cwd
    if (cwd) session.cwd = `${cwd}${sep}`.startsWith(`${root}${sep}`) ? cwd : root
    const foundNothing = code === 1 && /(^|[|;&]\s*)(grep|rg) [^|;&]*$/.test(command)
    if (code !== 0 && !foundNothing) throw new Error(`${error ?? `Exit code ${code}`}\n${output}`.trimEnd())
    return { content: output, response: { stdout: output, stderr: "", interrupted: false, exitCode: code } }
  }
}
