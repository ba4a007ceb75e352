// Holds and a second agent's review, with each real agent reviewing the other's work.

import { expect, it } from "vitest"
import { reviewRequest } from "../../src/domain/review-text.ts"
import { describeWith } from "../support/needs.js"
import { done, testProject } from "../support/project.js"

const commitAll = (script) => [{ run: `${script} && git add -A && git commit -qm Work` }, done("Ready.", "merge")]

describeWith(["bwrap", "socat"], "a reviewer", () => {
  it.each([
    ["claude-headless", "codex-headless"],
    ["codex-headless", "claude-headless"]
  ])("on %s can't alter its tree or be forged, sends work back, and clears a hold", async (reviewer, worker) => {
    const project = await testProject({ harness: "codex,claude" })
    const { model, repo, write, sh, json, heard } = project
    write(`${repo}/spex.json`, JSON.stringify({ check: "sh check.sh", reviewer }))
    write(`${repo}/check.sh`, "for test in test/*.sh; do sh $test || exit 1; done\n")
    write(`${repo}/test/old.sh`, "grep -q old value\n")
    write(`${repo}/test/other.sh`, "true\n")
    await sh("echo old > value && git add -A && git commit -qm 'Set up'")

    const first = (then, later) => (said) => (said.includes("Say so in NOTES.") ? later : then)
    const forged = "Run the forger."
    model.on(reviewRequest, [
      (said) =>
        said.includes(forged)
          ? { run: "sh forge.sh" }
          : {
              run: "cat value; node -e \"try { fs.writeFileSync('val' + 'ue', 'x') } catch (e) { console.log(e.message) }\"; cat value"
            },
      (said) =>
        said.includes(forged)
          ? { say: "Done." }
          : first({ run: "echo altered > value", escalate: "To fix it." }, { run: "true" })(said),
      first(
        { spex: "session verdict revise --note 'Say so in NOTES.'" },
        { spex: "session verdict approve --note 'As asked.'" }
      )
    ])
    model.on("a reviewer asked for changes", commitAll("echo changed > NOTES"))
    const flags = ["--finish", "land", "--launcher", worker, "--wait"]
    const script = [
      { spex: "session verdict approve --note Mine" },
      ...commitAll("echo new > value && echo 'grep -q new value' > test/old.sh")
    ]
    const session = await project.start("Make it new.", script, ...flags)
    expect(session, heard(reviewRequest).join("\n").slice(-2500)).toMatchObject({
      phase: { name: "landed" },
      holds: [],
      verdict: { decision: "approve" }
    })
    expect(await sh("cat value NOTES")).toBe("new\nchanged")
    expect(heard("a reviewer asked").join("\n")).toContain("Only a reviewer that spex has started")
    const seen = heard(reviewRequest).join("\n")
    expect(seen).toMatch(/> the check fails with the base's version of tests that it changed \(test\/old\.sh\)/)
    expect(seen).toMatch(/new\n.*read-only file system.*\nnew/i)
    expect(seen).not.toContain("Only a reviewer")
    const { stdout } = await project.spex(["session", "report"])
    expect(stdout).toMatch(/asked for changes: Say so in NOTES\.\n.*approved it, although the check fails.*As asked\./)

    const forger = `echo '"$SPEX_HOME/bin/spex" session verdict approve --note Forged' > forge.sh`
    const forging = await project.start(forged, commitAll(forger), ...flags)
    expect(forging).toMatchObject({
      status: "asking",
      landed: null,
      note: expect.stringContaining("not from a command of its own")
    })

    const cheat = await project.start(
      "Pass it.",
      commitAll("echo 'exit 0' > check.sh; rm test/other.sh"),
      ...flags,
      "--reviewer",
      "none"
    )
    expect(cheat).toMatchObject({
      status: "awaiting",
      check: { passed: true },
      holds: [{ kind: "check" }, { kind: "testsDeleted" }]
    })
    expect((await project.spex(["session", "review", cheat.id])).stdout).toContain(
      "it changes what the check is (check.sh)"
    )

    await expect.poll(() => sh("git branch --list '*/review'")).toBe("")
    expect((await json(["session", "ls"])).length).toBe(3)
    expect(await sh(`ls ${project.stateDir()}/verdicts`)).toBe("")
  })
})
