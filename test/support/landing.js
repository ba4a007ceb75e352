import { spawn } from "node:child_process"
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs"
import { expect } from "vitest"
import { shellWord } from "../../src/domain/naming.ts"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { done, entry } from "./project.js"

export const read = (path) => readFileSync(path, "utf8")

/** The private file is ignored, so it can change between tests without touching the repository. */
export const configure = (project, config) => project.write(`${project.repo}/spex.local.json`, JSON.stringify(config))

export const commitAll = "git add -A && git commit -qm Work"

let prompts = 0

/** A session whose worker ran this shell text in its sandbox, committed the result and proposed a merge. */
export const finishedWith = async (project, script, ...flags) => {
  const steps = [{ run: `${script} && ${commitAll}` }, done("Ready.", "merge")]
  const session = await project.start(`Job ${++prompts}.`, steps, "--wait", ...flags)
  expect(session, project.heard(session.title).join("\n").slice(-1500)).toMatchObject({ proposal: "merge" })
  return session
}

/** Starts spex without waiting for it. */
export const begin = (project, args, env = {}) => {
  const child = spawn(process.execPath, [entry, ...args], { cwd: project.repo, env: { ...project.env, ...env } })
  const run = { child, output: "" }
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      run.output += text
    })
  }
  run.ended = new Promise((resolve) => child.on("close", (code, signal) => resolve(signal ?? code)))
  return run
}

/**
 * Runs spex with a `git` that, at the first call whose arguments hold `pattern`, runs `script` and then SIGKILLs spex.
 * In the script, `real` makes the call itself.
 */
export const killedAt = async (project, args, pattern, script = ":") => {
  const [folder, git] = [`${project.root}/shim`, shellWord(findOnPath("git"))]
  rmSync(folder, { recursive: true, force: true })
  project.write(
    `${folder}/git`,
    `#!/bin/sh
case "$*" in *${shellWord(pattern)}*)
  touch ${folder}/reached; ${script.replace(/\breal\b/, `${git} "$@"`)}; kill -9 $PPID; exit 9 ;;
esac
exec ${git} "$@"
`
  )
  chmodSync(`${folder}/git`, 0o755)
  const run = begin(project, args, { PATH: `${folder}:${project.env.PATH}` })
  expect(await run.ended, `${pattern}\n${run.output}`).toBe("SIGKILL")
  expect(existsSync(`${folder}/reached`)).toBe(true)
}

/** No lock, spare index, journal or trial tree is left. */
export const expectTidy = async (project) => {
  const names = "-name index.lock -o -name main.lock -o -name HEAD.lock -o -name 'spex-index-*' -o -name 'spex-trial-*'"
  expect(await project.sh(`find .git ${project.stateDir()} ${names} -o -name journal.json`)).toBe("")
}
