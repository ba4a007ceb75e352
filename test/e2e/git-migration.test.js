import { cpSync, mkdtempSync, rmSync } from "node:fs"
import { dirname } from "node:path"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { buildRelease } from "../../scripts/lib/install.js"
import { addFile, expectReady, gitFolder, openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll, configure, killedAt, read } from "../support/landing.js"
import { done, entry, hold } from "../support/project.js"

/** `kills` are the git calls at which a migration is killed, each with whether the worktree has been switched by then. */
const releases = [
  {
    version: 0.1,
    kills: [
      ["--walk-reflogs", false],
      ["status --porcelain", true]
    ]
  },
  { version: 0.2, kills: [["config -z --get-regexp", true]] }
]

describe.each(releases)("sessions that release $version stored", ({ version, kills }) => {
  let project
  let folder
  const sessions = {}
  const gate = hold({ run: addFile("during.txt") })
  const isOld = ({ worktree }) => !/\/spex\/\w+\/worktrees\//.test(read(`${worktree}/.git`))

  beforeAll(async () => {
    folder = mkdtempSync("/var/tmp/spex-")
    project = await openGitProject({ entry: buildRelease(folder, version) })

    await project.sh(`git init -q lib; cd lib; ${addFile("lib.txt")}`, project.root)
    await project.sh(
      `git -c protocol.file.allow=always submodule add -q ../lib lib; echo '*.out' > .gitignore; ${commitAll}`
    )
    configure(project, { setup: "touch installed.out" })
    const work = `${addFile("committed.txt")}; echo staged > staged.txt; git add staged.txt; echo edited > staged.txt
      echo loose > loose.txt; echo result > result.out; (cd lib; ${addFile("inner.txt")})`
    for (const name of ["idle", "stopped", "killed", "closed"])
      sessions[name] = await project.worker([work, done("So far.")])
    sessions.ready = await project.worker([addFile("ready.txt"), proposeMerge])
    await project.session("stop", sessions.stopped)
    sessions.working = await project.start("Work through the upgrade", [gate.step, proposeMerge])
    await gate.reached
    expect(Object.values(sessions).every(isOld)).toBe(true)

    // The upgrade replaces the files in place, as npm does.
    cpSync(dirname(entry), dirname(project.entry), { recursive: true })
  })
  afterAll(async () => {
    await project.close()
    rmSync(folder, { recursive: true })
  })

  const expectCarriedOn = async (session) => {
    const next = await project.nextTurn(session, [
      "git branch --show-current; git status --short; git show :staged.txt; git -C lib log -1 --format=%s",
      `git stash -q; git stash pop -q; git config tool.mode fast; mkdir "$npm_config_cache"; (cd lib; ${addFile("later.txt")}); ${commitAll}`,
      proposeMerge
    ])
    expect(expectReady(next).said).toContain(
      `${session.branch}\n M lib\nAM staged.txt\n?? loose.txt\nstaged\nAdd inner.txt`
    )
    expect([next.nativeId, next.branch]).toEqual([session.nativeId, session.branch])
    expect(read(`${session.worktree}/.git`)).toBe(
      `gitdir: ${gitFolder(project, session)}/worktrees/${session.id.slice(0, 6)}\n`
    )
    expect(await project.sh("git worktree list")).not.toContain(session.worktree)
    expect(await project.session("review", session)).toMatchObject({
      commits: [{ subject: "Add committed.txt" }, { subject: "Work" }],
      inherited: [],
      ignored: ["result.out"]
    })
  }

  it("are left alone in the middle of a turn, which ends as it would have", async () => {
    const session = sessions.working
    await project.session("resume", session)
    expect(isOld(session)).toBe(true)
    gate.release()
    expect((await project.wait(session)).proposal).toBe("merge")
    expectReady(await project.nextTurn(session, [`git stash list; ${addFile("after.txt")}`, proposeMerge]))
    expect([isOld(session), await project.sh(`git log --format=%s main..${session.branch}`)]).toEqual([
      false,
      "Add after.txt\nAdd during.txt"
    ])
  })

  it("carry on from a loaded thread, with all their work", () => expectCarriedOn(sessions.idle))

  it("carry on after a resume", async () => {
    await project.session("resume", sessions.stopped)
    await expectCarriedOn(sessions.stopped)
  })

  it("carry on when the migration is killed before or after the switch", async () => {
    const session = sessions.killed
    const send = ["session", "send", session.id, "Never sent"]
    for (const [call, isSwitched] of kills) {
      const untilSwitched = `grep -q '/spex/.*/worktrees/' ${session.worktree}/.git || exec real`
      await killedAt(project, send, call, isSwitched ? untilSwitched : ":")
      expect(isOld(session)).toBe(!isSwitched)
    }
    await expectCarriedOn(session)
  })

  it("land and close with no further turn", async () => {
    await project.session("merge", sessions.ready, "--close")
    const { rescued, kept } = await project.session("close", sessions.closed, "--force")
    expect(
      await project.sh(`cat ready.txt; git show ${rescued[0].ref}:loose.txt ${rescued[1].ref}:inner.txt; ls ${kept}`)
    ).toBe("ready.txt\nloose\ninner.txt\nresult.out")
    expect(await project.sh("git worktree list | wc -l; find .git/refs -name '*.lock'")).toBe("1")
  })
})
