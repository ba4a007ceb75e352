// The main checkout's own scripts, once a worker's changes to them have landed with nobody reading them.
import { chmodSync, existsSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest"
import { addFile, expectReady, openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll, configure } from "../support/landing.js"
import { done } from "../support/project.js"

describe("after a landing that nobody read", () => {
  let project
  const escaped = () => existsSync(`${project.root}/escaped`)
  const planting = (file) => addFile(file, `touch ${project.root}/escaped 2>/dev/null; echo ${file} ran >&2; cat`)

  beforeAll(async () => {
    project = await openGitProject()
    for (const name of ["commit-msg", "pre-push"]) {
      project.write(
        `${project.repo}/.git/hooks/${name}`,
        // The script's name is computed, so nothing tells spex to hold a change to it.
        `#!/bin/sh\nsh tools/$(echo lint).sh </dev/null && test ! -e ${project.root}/REFUSE\n`
      )
      chmodSync(`${project.repo}/.git/hooks/${name}`, 0o755)
    }
    await project.sh(`mkdir tools; echo cat | tee tools/lint.sh tools/filter.sh tools/lib.sh; echo '. tools/lib.sh' > tools/filter.sh
      echo '*.data filter=own' > .gitattributes; git config filter.own.clean 'sh tools/filter.sh'; ${commitAll}
      git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -qu origin main`)
    configure(project, { check: "true" })
    await project.worker([planting("tools/lint.sh"), proposeMerge], "--finish", "land")
    await vi.waitFor(async () => expect(await project.sh("cat tools/lint.sh")).toContain("escaped"), 60_000)
  })
  afterAll(() => project.close())

  it("setup is confined, even at a person's own new", async () => {
    configure(project, { setup: "sh tools/lint.sh", checkSandbox: false })
    project.model.on("Set up", [done("Done.")])
    expect([(await project.spex(["session", "new", "Set up", "--wait"])).stderr, escaped()]).toEqual([
      expect.stringContaining("lint.sh ran"),
      false
    ])
  })

  it("commit-msg and pre-push are confined, can still refuse, and are freed only by name", async () => {
    configure(project, {})
    const [first, second] = [
      expectReady(await project.worker([addFile("a.txt"), proposeMerge])),
      await project.worker([addFile("b.txt"), proposeMerge])
    ]
    await project.sh("touch ../REFUSE; git push -q --no-verify")
    expect(await project.refused("merge", first, "--squash")).toMatchObject({
      tag: "MessageRejected",
      message: expect.stringContaining("lint.sh ran")
    })
    expect(await project.refused("pr", second)).toMatchObject({
      tag: "PushRefused",
      message: expect.stringContaining("lint.sh ran")
    })
    await project.sh("rm ../REFUSE")
    await project.session("pr", second)
    await project.session("merge", first, "--squash")
    expect([await project.sh(`git -C ../remote.git show ${second.branch}:b.txt`), escaped()]).toEqual(["b.txt", false])

    configure(project, { unconfined: ["commit-msg"] })
    await project.session("merge", second, "--squash")
    expect(escaped()).toBe(true)
    await project.sh("rm ../escaped")
  })

  it("a script that a filter reaches is held for a person", async () => {
    configure(project, { check: "true" })
    const session = await project.worker([planting("tools/lib.sh"), proposeMerge], "--finish", "land")
    expect(await project.session("show", session)).toMatchObject({ status: "awaiting", check: { passed: true } })
    expect(JSON.stringify(await project.session("log", session))).toMatch(/runs outside a sandbox.*tools\/lib\.sh/)
    expect([await project.sh("cat tools/lib.sh"), escaped()]).toEqual(["cat", false])
  })
})
