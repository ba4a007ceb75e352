// Tests that need a program beyond Node, npm and git. Without it they are skipped and named, and in CI they fail.
import { describe, expect, it } from "vitest"
import { getCurrentTest } from "vitest/suite"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { lacksProgram } from "./raised.js"

/** What Claude Code's sandbox needs. */
export const claudeNeeds = process.platform === "linux" ? ["bwrap", "socat"] : []

const lacking = (programs) => programs.filter((program) => !findOnPath(program))

const failInCi = (missing) => expect.fail(`CI must run these tests, but lacks ${missing.join(", ")}.`)

const noteSkip = (name, missing) => {
  process.stderr.write(`Skipped "${name}": there is no ${missing.join(" or ")} on PATH.\n`)
  return `${lacksProgram} ${missing.join(", ")}`
}

export const describeUnlessLacking = (missing, name, suite) => {
  if (missing.length === 0) return describe(name, suite)
  if (process.env.CI) return it(name, () => failInCi(missing))
  return describe.skip(`${name} (${noteSkip(name, missing)})`, suite)
}

export const describeWith = (programs, name, suite) => describeUnlessLacking(lacking(programs), name, suite)

/** Ends the running test here unless these programs are installed. */
export const needs = (programs) => {
  const [missing, test] = [lacking(programs), getCurrentTest()]
  if (missing.length === 0) return
  if (process.env.CI || test === undefined) failInCi(missing)
  test.context.skip(noteSkip(test.name, missing))
}
