import { expect, it, onTestFinished } from "vitest"
import { addFile, expectReady, openGitProject, proposeMerge } from "../support/git-project.js"

it("lets a worker commit again in its next turn, whichever part of its git folder it wrecked", async () => {
  const project = await openGitProject()
  onTestFinished(project.close)
  await project.sh("git add -A && git commit -qm 'Add spex'")
  const wrecks = ["echo junk > index", "rm -r refs packed-refs", "rm -r refs"]
  const inGitFolder = (script) => `cd "$(git rev-parse --absolute-git-dir)"; ${script}`
  const session = expectReady(await project.worker([addFile("first.txt"), proposeMerge]))
  for (const [n, wreck] of wrecks.entries()) {
    await project.nextTurn(session, [inGitFolder(wreck), { spex: "session ask --note Oops" }])
    expectReady(await project.nextTurn(session, [addFile(`${n}.txt`), proposeMerge]))
  }
  await project.session("merge", session)
  expect(await project.sh("git log -4 --format=%s")).toBe("Add 2.txt\nAdd 1.txt\nAdd 0.txt\nAdd first.txt")
})
