import { spawn } from "node:child_process"
import { once } from "node:events"
import { existsSync, rmSync } from "node:fs"
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest"
import { addFile, expectReady, openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll, configure, read } from "../support/landing.js"
import { done, hold } from "../support/project.js"

let project
beforeAll(async () => {
  project = await openGitProject()
  await project.sh(`printf 'data/\\nvendor/\\nnode_modules/\\ntarget/\\n*.env\\n*.log\\n' > .gitignore; ${commitAll}`)
})
beforeEach(() => configure(project, {}))
afterAll(() => project.close())

const subjects = (revision) => project.sh(`git log --format=%s main..${revision}`)
const savedFiles = ({ rescued }) => project.sh(rescued.map(({ ref }) => `git diff --name-only main...${ref}`).join(";"))

describe("a session's branch", () => {
  it("reaches the user's repository however the turn ends", async () => {
    const failed = await project.start("Fail after a commit", [{ run: addFile("a.txt") }, { fail: true }])
    await project.fails(["session", "wait", failed.id])
    expect(await subjects(failed.branch)).toBe("Add a.txt")

    for (const verb of ["interrupt", "stop"]) {
      const gate = hold()
      const session = await project.start(`Be cut by ${verb}`, [{ run: addFile("b.txt") }, gate.step])
      await gate.reached
      await project.session(verb, session)
      gate.release()
      expect(await subjects(session.branch)).toBe("Add b.txt")
    }
  })

  it.each([
    ["on another branch", `git checkout -qb other; ${addFile("other.txt")}`, "the branch other", "other.txt"],
    ["on its copy of main", `git checkout -q main; ${addFile("main.txt")}`, "the branch main", "main.txt"],
    [
      "in a stash",
      "for n in 1 2; do echo $n > $n.txt; git add $n.txt; git stash -q; done",
      "2 stashed changes",
      "1.txt"
    ],
    [
      "in the middle of a rebase",
      `echo aside >> README.md; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi --autostash HEAD; ${addFile("mid.txt")}`,
      "a rebase in progress",
      "mid.txt\n.*README.md"
    ]
  ])("is not ready when the worker ends %s, and close drops none of that", async (_, script, said, saved) => {
    const session = await project.worker([addFile("own.txt"), script, proposeMerge])
    expect(session).toMatchObject({ status: "asking", note: expect.stringContaining(said) })
    await project.sh("git commit -q --allow-empty -m 'Main moves on'")
    await project.nextTurn(session, [done("As it was.")])
    expect((await project.refused("merge", session)).tag).toBe("UncommittedWork")
    expect((await project.refused("close", session)).tag).toBe("UnlandedWork")
    const closed = await project.session("close", session, "--force")
    await project.sh("git gc -q --prune=now")
    expect(await savedFiles(closed)).toMatch(new RegExp(saved, "s"))
    expect(await savedFiles(closed)).toContain("own.txt")
  })

  it("lands beside a side branch, which close saves unasked", async () => {
    const session = expectReady(
      await project.worker([
        `git checkout -qb idea; ${addFile("idea.txt")}; git checkout -q -; ${addFile("c.txt")}`,
        proposeMerge
      ])
    )
    expect(await savedFiles((await project.session("merge", session, "--close")).closed)).toBe("idea.txt")
  })

  const commitOnBranch = ({ branch }, name) =>
    project.sh(`git checkout -q ${branch}; ${addFile(name)}; git checkout -q main`)

  it("gives the worker the user's own commit, and keeps it if the worker drops it", async () => {
    const session = await project.worker([addFile("d.txt"), done("So far.")])
    await commitOnBranch(session, "hand.txt")
    expect((await project.session("review", session)).commits.map(({ subject }) => subject)).toEqual([
      "Add d.txt",
      "Add hand.txt"
    ])
    const next = expectReady(
      await project.nextTurn(session, [`cat hand.txt; git status --short; ${addFile("e.txt")}`, proposeMerge])
    )
    expect([next.said, await subjects(session.branch)]).toEqual([
      expect.stringMatching(/^hand.txt$/m),
      "Add e.txt\nAdd hand.txt\nAdd d.txt"
    ])

    await project.nextTurn(session, ["git reset -q --hard HEAD~2", done("Dropped.")])
    expect(await subjects(session.branch)).toBe("Add d.txt")
    expect(await project.sh(`git for-each-ref --format='%(subject)' refs/spex/${session.id.slice(0, 6)}`)).toBe(
      "Add hand.txt"
    )
  })

  it("is never overwritten when the user and the worker both commit, and the gate has the worker merge", async () => {
    const gate = hold({ run: addFile("worker.txt") })
    const session = await project.start("Work beside the user", [gate.step, proposeMerge])
    await gate.reached
    await commitOnBranch(session, "user.txt")
    gate.release()
    const { note } = await project.wait(session)
    expect(await subjects(session.branch)).toBe("Add user.txt")
    expect((await project.refused("merge", session)).tag).toBe("BranchDiverged")

    expectReady(await project.nextTurn(session, [`${/git merge \w+/.exec(note)[0]} -q --no-edit`, proposeMerge]))
    await project.session("merge", session, "--close")
    expect(await project.sh("cat user.txt worker.txt; git for-each-ref refs/spex/*/latest")).toBe(
      "user.txt\nworker.txt"
    )
  })

  it("neither moves nor goes while the user has it checked out, and the latest still lands", async () => {
    const session = await project.worker([addFile("f.txt"), done("So far.")])
    await project.sh(`git checkout -q ${session.branch}`)
    expectReady(await project.nextTurn(session, [addFile("g.txt"), proposeMerge]))
    expect(await project.sh("git status --porcelain")).toBe("")
    const { stderr } = await project.spex(["session", "merge", session.id, "--close"])
    expect(stderr).toContain(`The branch ${session.branch} stays`)
    expect(await project.sh("git status --porcelain; git log -1 --format=%s; git checkout -q main; cat g.txt")).toBe(
      "Add f.txt\ng.txt"
    )
  })

  it("rebuilds a deleted worktree on resume, with what setup makes", async () => {
    configure(project, { setup: "mkdir data; echo made > data/setup" })
    const session = await project.worker([addFile("h.txt"), "echo stashed >> h.txt; git stash -q", done("So far.")])
    await project.sh(addFile("by-hand.txt"), session.worktree)
    rmSync(session.worktree, { recursive: true })
    expect((await project.refused("send", session, "Go on")).tag).toBe("WorktreeMissing")
    const { stderr } = await project.spex(["session", "resume", session.id])
    expect(await project.sh(`git show ${/refs\/spex\/[\w/-]+/.exec(stderr)[0]}:h.txt`)).toContain("stashed")
    const next = expectReady(
      await project.nextTurn(session, [`cat h.txt by-hand.txt data/setup; ${addFile("i.txt")}`, proposeMerge])
    )
    expect([next.nativeId, next.said]).toEqual([session.nativeId, expect.stringContaining("h.txt\nby-hand.txt\nmade")])
    expect((await project.session("review", session)).commits).toHaveLength(3)
  })
})

describe("ignored work", () => {
  it("is listed by review and kept by close, without what setup installed or a cache", async () => {
    project.write(`${project.repo}/.worktreeinclude`, "*.env\n")
    await project.sh(`echo same > same.env; echo old > changed.env; git add .worktreeinclude; git commit -qm Include`)
    configure(project, {
      setup: "mkdir -p data node_modules/x; echo seed > data/seed.csv; touch node_modules/x/index.js"
    })
    const session = expectReady(
      await project.worker([
        `echo 42 > data/results.csv; echo new > changed.env; touch node_modules/x/more.js "data/$(printf 'latin\\351')"
        mkdir target; touch target/CACHEDIR.TAG target/app; ln -s ${project.home} data/home
        git init -q vendor/lib; (cd vendor/lib; ${addFile("lib.txt")}); ${addFile("j.txt")}`,
        proposeMerge
      ])
    )
    const ignored = ["changed.env", "data/home", "data/latin\ufffd", "data/results.csv", "vendor/lib/"]
    expect((await project.session("review", session)).ignored).toEqual(ignored)
    expect((await project.spex(["session", "review", session.id])).stdout).toContain("data/results.csv")

    const { stdout } = await project.spex(["session", "merge", session.id, "--close"])
    const [, kept] = /are kept in (.*)/.exec(stdout)
    expect(
      await project.sh("ls . data | wc -l; cat changed.env data/results.csv; git -C vendor/lib log --format=%s", kept)
    ).toBe("9\nnew\n42\nAdd lib.txt")
    expect(existsSync(`${project.home}/.gitconfig`)).toBe(true)
  })

  it("doesn't stop a close while a process of the user's goes on writing it", async () => {
    const session = expectReady(await project.worker([addFile("k.txt"), proposeMerge]))
    const folder = `${session.worktree}/node_modules`
    const script = `mkdir ${folder}; cd ${folder}; echo; while :; do n=$((n + 1)); true > $n; [ -d ${folder} ] || mkdir -p ${folder}; done`
    const writer = spawn("bash", ["-c", script], { stdio: ["ignore", "pipe", "ignore"] })
    try {
      await once(writer.stdout, "data")
      expect(await project.session("merge", session, "--close")).toMatchObject({ closed: { closed: true } })
    } finally {
      writer.kill("SIGKILL")
      await once(writer, "exit")
    }
    expect((await project.refused("stop", session)).tag).toBe("UnknownSession")
  })

  it("outlasts uninstall", async () => {
    for (const { id } of await project.json(["session", "ls"])) await project.session("close", { id }, "--force")
    const session = await project.worker(["echo precious > run.log", done("n")])
    const { stdout } = await project.spex(["uninstall"])
    expect(stdout).toContain("Removed spex")
    expect(read(await project.sh(`find "$SPEX_HOME/kept" -path '*${session.id}*' -name run.log`))).toBe("precious\n")
  })
})
