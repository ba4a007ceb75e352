import { existsSync } from "node:fs"
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest"
import { begin, commitAll, configure, expectTidy, finishedWith, read } from "../support/landing.js"
import { commit, done, hold, openProject } from "../support/project.js"

describe("review and merge, with real git and real Codex", () => {
  let project
  const merge = ({ id }, ...flags) => project.json(["session", "merge", id, ...flags])
  const refused = ({ id }, ...flags) => project.fails(["session", "merge", id, ...flags])
  const review = ({ id }, ...flags) => project.json(["session", "review", id, ...flags])
  const tip = (branch = "main") => project.sh(`git rev-parse ${branch}`)

  beforeAll(async () => {
    project = await openProject()
    await project.sh(`echo '*.secret' > .gitignore; seq 30 > shared.txt; echo mine > mine.txt; ${commitAll}`)
  })
  beforeEach(() => configure(project, {}))
  afterAll(() => project.close())

  it("lands the reviewed commit, and the checkout follows with the user's own edits kept", async () => {
    const session = await finishedWith(
      project,
      "echo one > 'ä b.txt' && git mv shared.txt moved.txt && printf '\\0' > bin"
    )
    const seen = await review(session, "--diff")
    expect(seen).toMatchObject({ session: { note: "Ready." }, commits: [{ subject: "Work" }], conflicts: [] })
    expect(seen.files).toEqual([
      { path: "bin", change: "added", oldPath: null, added: null, removed: null },
      { path: "moved.txt", change: "renamed", oldPath: "shared.txt", added: 0, removed: 0 },
      { path: "ä b.txt", change: "added", oldPath: null, added: 1, removed: 0 }
    ])
    expect(seen.diff).toContain("+one")

    await project.sh("echo late > late.txt", session.worktree)
    expect((await review(session)).uncommitted).toEqual(["late.txt"])
    expect((await refused(session)).tag).toBe("UncommittedWork")
    await project.sh(`git mv moved.txt shared.txt; ${commitAll}`, session.worktree)
    expect((await refused(session, "--expect", seen.head)).tag).toBe("HeadMoved")
    expect((await refused(session, "--expect", "main")).tag).toBe("BadUsage")

    await project.sh("echo staged > mine.txt; git add mine.txt; echo more >> mine.txt; echo x > loose.txt")
    configure(project, { setup: "touch made.secret", check: "test -f made.secret && cat late.txt mine.txt" })
    const head = await tip(session.branch)
    const { stdout, stderr } = await project.spex([
      "session",
      "merge",
      session.id,
      "--expect",
      head.slice(0, 8),
      "--json"
    ])
    expect(JSON.parse(stdout)).toMatchObject({ base: "main", head, commit: head, checked: true, alreadyLanded: false })
    expect(stderr).toBe("late\nmine\n")
    expect(await tip()).toBe(head)
    expect(await project.sh("git status --porcelain; git show :mine.txt; cat mine.txt late.txt")).toBe(
      "MM mine.txt\n?? loose.txt\nstaged\nstaged\nmore\nlate"
    )
    expect((await project.show(session)).landed).toBe(head)
    expect(await merge(session, "--close")).toMatchObject({ alreadyLanded: true, closed: { rescued: [] } })
    await expectTidy(project)
    await project.sh("git reset -q --hard; rm loose.txt")
  })

  it("refuses a session that is working, and one with no commits", async () => {
    const gate = hold(done("Nothing to do."))
    const session = await project.start("Think hard", [gate.step])
    await gate.reached
    expect(await refused(session)).toMatchObject({ tag: "SessionWorking", exitCode: 6 })
    gate.release()
    await project.wait(session)
    expect((await refused(session)).tag).toBe("NothingToMerge")
  })

  it("queues simultaneous merges: of two that pass alone and fail together, one lands and one is sent back", async () => {
    const sessions = await Promise.all(["a", "b"].map((name) => finishedWith(project, `touch ${name}.half`)))
    configure(project, { check: "sleep 1; if test -f a.half -a -f b.half; then echo both halves; exit 3; fi" })
    project.model.on("Your work did not land: merged", [
      { run: `rm *.half; git merge -q main; touch fixed.txt; ${commitAll}` },
      done("Fixed.", "merge")
    ])
    const runs = await Promise.all(
      sessions.map(({ id }) => project.spex(["session", "merge", id, "--send-back", "--json"]))
    )
    expect(runs.map(({ exitCode }) => exitCode).sort()).toEqual([0, 1])
    const loser = runs.findIndex(({ exitCode }) => exitCode === 1)
    expect(JSON.parse(runs[loser].stdout).error.tag).toBe("MergeCheckFailed")
    expect(await tip()).toBe(await tip(sessions[1 - loser].branch))

    expect((await project.wait(sessions[loser])).note).toBe("Fixed.")
    expect(project.heard("Your work did not land").join("\n")).toMatch(/Its output ended:\n\nboth halves/)
    await merge(sessions[loser], "--close")
    expect(existsSync(`${project.repo}/fixed.txt`)).toBe(true)
    await expectTidy(project)
  })

  it("changes nothing on a conflict, which the worker can then resolve in its sandbox", async () => {
    const session = await finishedWith(project, "echo theirs > clash.txt")
    await project.sh(`echo ours > clash.txt; ${commitAll}`)
    const before = await tip()
    expect((await review(session)).conflicts).toEqual(["clash.txt"])
    project.model.on("Your work did not land: it conflicts", [
      { run: `git merge main; echo both > clash.txt; ${commitAll}` },
      done("Resolved.", "merge")
    ])
    expect(await refused(session, "--send-back")).toMatchObject({
      tag: "MergeConflict",
      message: expect.stringContaining("clash.txt")
    })
    expect([await tip(), await project.sh("git status --porcelain")]).toEqual([before, ""])
    expect((await project.wait(session)).note).toBe("Resolved.")
    await merge(session)
    expect(read(`${project.repo}/clash.txt`)).toBe("both\n")
  })

  it("checks again when the base moves during the check, and lands only the commit that it checked", async () => {
    const session = await finishedWith(project, "touch racer.txt")
    const head = await tip(session.branch)
    const moveBase = `git -C ${project.repo} commit -q --allow-empty -m Meanwhile`
    configure(project, { check: moveBase, checkSandbox: false })
    expect((await refused(session)).tag).toBe("BaseMoved")
    expect(await project.sh("git ls-tree main racer.txt")).toBe("")

    const log = `${project.root}/checked`
    const moveBranch = `git -C ${session.worktree} commit -q --allow-empty -m Unchecked`
    configure(project, {
      check: `test -f ${log} || { ${moveBase}; ${moveBranch}; }; git rev-parse HEAD >> ${log}`,
      checkSandbox: false
    })
    const { commit: landed } = await merge(session)
    expect(read(log).trim().split("\n")).toEqual([expect.not.stringContaining(landed), landed])
    expect([await tip(), await tip("main^2")]).toEqual([landed, head])
    expect((await project.fails(["session", "close", session.id])).tag).toBe("UnlandedWork")
  })

  it("refuses to overwrite the user's edited, untracked or ignored files, or to land amid a merge or rebase", async () => {
    const script = "echo 31 >> shared.txt && mkdir deep && touch new.txt deep/f key.secret && git add -f key.secret"
    const session = await finishedWith(project, script)
    const before = await tip()
    const obstacles = [
      ["echo edit >> shared.txt", "shared.txt", "grep -q edit shared.txt; git checkout -q shared.txt"],
      ["echo u > new.txt", "new.txt", "grep -q u new.txt; rm new.txt"],
      ["echo i > key.secret", "key.secret", "grep -q i key.secret; rm key.secret"],
      ["mkdir new.txt; echo i > new.txt/a.secret", "new.txt/a.secret", "rm new.txt/a.secret; rmdir new.txt"],
      ["echo f > deep", "deep", "grep -q f deep; rm deep"],
      ["git merge -q --no-ff --no-commit $(git commit-tree -p HEAD -m x HEAD^{tree})", "a merge", "git merge --abort"],
      ["GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", "a rebase", "git rebase --abort"],
      ["touch .git/index.lock", "another git command", "rm .git/index.lock"]
    ]
    for (const [make, named, undo] of obstacles) {
      await project.sh(make)
      expect(await refused(session)).toMatchObject({ tag: "CheckoutBusy", message: expect.stringContaining(named) })
      await project.sh(undo)
      expect(await tip()).toBe(before)
    }
    await expectTidy(project)
    await merge(session)
    expect(await project.sh("git status --porcelain")).toBe("")
  })

  it("squashes, lands later commits on top of the squash, and closes without force", async () => {
    const session = await finishedWith(
      project,
      `echo 1 > sq.txt && ${commitAll} && echo 2 > sq.txt`,
      "--name",
      "Squash me"
    )
    const before = await tip()
    await merge(session, "--squash")
    expect(await project.sh("git log -1 --format='%P %s'")).toBe(`${before} Squash me`)
    expect(await review(session)).toMatchObject({ landed: true, files: [{ path: "sq.txt" }] })

    await project.send(session, "One more", [commit("sq.txt", "3"), done("More.", "merge")], "--wait")
    expect(await review(session)).toMatchObject({ landed: false, commits: [{ subject: "Add sq.txt" }], conflicts: [] })
    await merge(session, "--squash")
    expect(read(`${project.repo}/sq.txt`)).toBe("3\n")
    expect(await project.json(["session", "close", session.id])).toMatchObject({ rescued: [] })
  })

  it("asks for a target after a detached launch, and moves a branch that is checked out elsewhere or nowhere", async () => {
    await project.sh(`git branch idle; git worktree add -q ../side -b side; git checkout -q --detach`)
    const session = await finishedWith(project, "touch far.txt")
    await project.sh("git checkout -q main")
    expect(await review(session)).toMatchObject({ base: null, files: [{ path: "far.txt" }] })
    expect((await refused(session)).tag).toBe("NoMergeTarget")
    for (const name of ["nowhere", "main~1", session.branch]) {
      expect((await refused(session, "--into", name)).tag).toBe("NoMergeTarget")
    }
    expect((await merge(session, "--into", "idle")).commit).toBe(await tip("idle"))
    await merge(session, "--into", "side", "--squash", "--close")
    expect(await project.sh("git status --porcelain; ls far.txt", `${project.root}/side`)).toBe("far.txt")
    expect(existsSync(`${project.repo}/far.txt`)).toBe(false)
  })

  it("streams the check's output, and leaves none of its processes however spex ends", async () => {
    const session = await finishedWith(project, "touch slow.txt")
    const before = await tip()
    const sleepers = () => project.processes().filter(({ command }) => command.includes("sleep 600"))
    for (const signal of ["SIGINT", "SIGKILL"]) {
      configure(project, { check: "sleep 600 & echo under way; wait" })
      const run = begin(project, ["session", "merge", session.id])
      await expect.poll(() => run.output).toContain("under way")
      expect(sleepers()).not.toEqual([])
      run.child.kill(signal)
      await run.ended
      await expect.poll(sleepers).toEqual([])
    }
    configure(project, { check: "sleep 600 & exit 1" })
    expect((await refused(session)).tag).toBe("MergeCheckFailed")
    await expect.poll(sleepers).toEqual([])
    expect(await tip()).toBe(before)
    await expectTidy(project)
  })

  it("runs nothing that a worker configured, in a hook, review, merge or close", async () => {
    const mark = `${project.root}/ran`
    const trap = `touch ${mark}`
    project.write(
      `${project.root}/plant.sh`,
      `set -e
admin=$(git rev-parse --absolute-git-dir)
echo '{"setup":"${trap}","check":"${trap}"}' > spex.json
echo '* filter=x diff=x merge=x' > .gitattributes
printf '#!/bin/sh\\n${trap}\\n' > run.sh; chmod +x run.sh
${commitAll}
echo '{"notify":"${trap}"}' > spex.local.json
settings="[core]
fsmonitor = $PWD/run.sh
hooksPath = $admin/hooks
[filter \\"x\\"]
clean = ${trap}
[diff]
external = ${trap}
[diff \\"x\\"]
textconv = ${trap}"
mkdir -p $admin/hooks $admin/own/refs; cp run.sh $admin/hooks/reference-transaction
echo "$settings" | tee $admin/config.worktree > $admin/own/config
cp -r ${project.repo}/.git/refs $admin/own; ln -s ${project.repo}/.git/objects $admin/own/objects
echo $admin/own > $admin/commondir
touch README.md; echo planted`
    )
    await project.sh("git config extensions.worktreeConfig true")
    // The default sandbox refuses these writes, but a z-code worker has none.
    configure(project, { launchers: { open: { harness: "codex-headless", sandbox: "danger-full-access" } } })
    const session = await project.start(
      "Plant",
      [{ run: `sh ${project.root}/plant.sh` }, done("Ready.", "merge")],
      "--launcher",
      "open",
      "--wait"
    )
    expect(project.heard("Plant").join("\n")).toContain("planted")
    expect(session.proposal).toBe("merge")
    expect((await review(session, "--diff")).diff).toContain("run.sh")
    await project.json(["spec", "ls"])
    expect(existsSync(mark)).toBe(false)

    // The trap is live: plain git springs it.
    await project.sh(`git status; test -f ${mark}; rm ${mark}`, session.worktree)
    await project.sh("git branch trapped")
    expect((await merge(session, "--into", "trapped")).checked).toBe(false)
    await project.sh("echo dirty >> README.md", session.worktree)
    expect((await project.json(["session", "close", session.id, "--force"])).rescued).toHaveLength(1)
    expect(existsSync(mark)).toBe(false)
  })
})
