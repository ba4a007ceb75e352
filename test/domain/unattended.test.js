import { describe, expect, it } from "vitest"
import { wordsIn } from "../../src/domain/holds/loaded-code.ts"
import { needsAPerson } from "../../src/domain/holds/unconfined.ts"
import { parseTime } from "../../src/formats/point-in-time.ts"
import { failureCause } from "../../src/harnesses/codex/failure-cause.ts"

const local = (text) => new Date(text).toISOString()

it("leaves settings, hooks, CI and the scripts that they run for a person, and nothing else", () => {
  const guarded = {
    agentNames: [".codex", "AGENTS.md"],
    hooksFolder: "tools/hooks",
    words: wordsIn('sh "./bin/ping.sh" -v'),
    loaded: { files: new Set(), pythonFolders: new Set() }
  }
  const kept = [
    "SPEX.json",
    "web/AGENTS.md",
    ".codex",
    "a/.codex/config.toml",
    ".husky/pre-commit",
    "tools/hooks/pre-push"
  ]
  const ci = [
    ".github/workflows/a.yml",
    ".github",
    ".gitlab-ci.yml",
    ".ci/run",
    "Jenkinsfile",
    "lefthook.yml",
    "bin/ping.sh"
  ]
  const free = [
    "src/a.ts",
    "package.json",
    ".github/CODEOWNERS",
    "tools/hooks.md",
    "src/hooks/use.ts",
    "bin/ping.sh.md"
  ]
  expect(needsAPerson([...kept, ...free, ...ci], guarded)).toEqual([...kept, ...ci])
})

describe("a time that a person types", () => {
  const now = new Date("2030-03-10T07:30")
  it.each([
    ["8h", "2030-03-09T23:30"],
    [" 90 Minutes ago ", "2030-03-10T06:00"],
    ["18:00", "2030-03-09T18:00"],
    ["7:00", "2030-03-10T07:00"],
    ["Yesterday", "2030-03-09T00:00"],
    ["2030-03-01", "2030-03-01T00:00"],
    ["2030-03-01 18:00", "2030-03-01T18:00"],
    ["2030-03-01T18:00:05.120Z", "2030-03-01T18:00:05.120Z"]
  ])("%s is %s", (typed, meant) => expect(parseTime(typed, now).toISOString()).toBe(local(meant)))

  it.each(["", "8", "soon", "25:00", "2030-02-31", "1/2/2030"])("%j is refused", (typed) =>
    expect(parseTime(typed, now)).toBeNull()
  )
})

// The codes and messages are those of Codex 0.177.3.
it.each([
  ["responseTooManyFailedAttempts", 429, "exceeded retry limit", "rateLimit", null],
  ["httpConnectionFailed", 503, "unexpected status 503", "overload", null],
  ["httpConnectionFailed", 401, "unexpected status 401", "login", null],
  ["other", null, "stream disconnected before completion", "network", null],
  ["rateLimitExceeded", null, "Please try again in 11.054s.", "rateLimit", "2030-03-10T02:00:11.054"],
  ["usageLimitExceeded", null, "You’ve hit your usage limit. Try again at 4:03 AM.", "quota", "2030-03-10T04:04"],
  ["usageLimitExceeded", null, "Try again at Mar 12th, 2030 4:03 PM.", "quota", "2030-03-12T16:04"],
  ["usageLimitExceeded", null, "Quota exceeded.", "quota", null]
])("Codex's %s %s, %j, is %s", (code, httpStatus, error, kind, resetAt) => {
  const failure = { code, httpStatus, endedAt: Date.parse("2030-03-10T02:00") }
  expect(failureCause({ error, failure })).toEqual({ kind, resetAt: resetAt && local(resetAt) })
})
