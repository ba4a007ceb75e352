import { dirname } from "node:path"
import { expect } from "vitest"
import { shellWord } from "../../src/domain/naming.ts"
import { done, openProject } from "./project.js"

let prompts = 0

/** A project whose workers run the same git and Node as spex does, although a login shell resets `PATH`. */
export const openGitProject = async ({ programs = [], ...options } = {}) => {
  const project = await openProject(options)
  project.env.PATH = [...programs.map(dirname), project.env.PATH].join(":")
  project.write(`${project.home}/.profile`, `export PATH=${shellWord(project.env.PATH)}\n`)
  const steps = (scripts) => scripts.map((step) => (typeof step === "string" ? { run: `set -e; ${step}` } : step))
  /** `said` is all that the worker's commands printed in the turn, and what the gate told it. */
  const withTranscript = (cue, session) => {
    // Claude Code describes its sandbox and its tools just after the prompt.
    const heard = project.heard(cue).filter((text) => !text.startsWith("## Bash command sandbox"))
    return { ...session, said: heard.slice(heard.findLastIndex((text) => text.includes(cue)) + 1).join("\n") }
  }
  return Object.assign(project, {
    /** Runs a first turn of shell scripts and steps to its end. */
    worker: async (scripts, ...flags) => {
      const cue = `Task ${++prompts}.`
      return withTranscript(cue, await project.start(cue, steps(scripts), "--wait", ...flags))
    },
    nextTurn: async (session, scripts) => {
      const cue = `Task ${++prompts}.`
      return withTranscript(cue, await project.send(session, cue, steps(scripts), "--wait"))
    },
    session: (verb, { id }, ...flags) => project.json(["session", verb, id, ...flags]),
    refused: (verb, { id }, ...flags) => project.fails(["session", verb, id, ...flags])
  })
}

export const proposeMerge = done("Ready.", "merge")

export const addFile = (name, text = name) => `echo '${text}' > ${name}; git add ${name}; git commit -qm 'Add ${name}'`

export const expectReady = (session) => {
  expect(session, session.said).toMatchObject({ status: "awaiting", proposal: "merge" })
  expect(session.said).not.toMatch(/Read-only|fatal:|error:|exited with code [1-9]/)
  return session
}

export const gitFolder = (project, { id }) => `${project.repo}/.git/spex/${id.slice(0, 6)}`
