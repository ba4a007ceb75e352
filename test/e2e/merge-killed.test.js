import { existsSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { commitAll, configure, expectTidy, finishedWith, killedAt, read } from "../support/landing.js"
import { openProject } from "../support/project.js"

describe("SIGKILL during merge and close", () => {
  let project
  let session
  let round = 0
  const tree = (revision) => project.sh(`git rev-parse ${revision}^{tree}`)
  const merge = () => ["session", "merge", session.id, "--squash"]

  /** Each round changes, adds and removes a file, and turns a file into a folder. */
  const commitRound = () => {
    const [last, next] = [round, ++round]
    const script = `echo ${next} | tee one.txt two.txt > new${next}; rm new${last} turn${last}; mkdir turn${last}`
    return project.sh(`${script}; touch turn${last}/in turn${next}; ${commitAll}`, session.worktree)
  }

  beforeAll(async () => {
    project = await openProject({ sandbox: false })
    await project.sh(`echo 0 | tee one.txt two.txt new0 turn0 mine.txt; ${commitAll}; echo edited > mine.txt`)
    session = await finishedWith(project, "touch first.txt")
    configure(project, { check: "true" })
  })
  afterAll(() => project.close())

  const leaveRefLock = (repo) =>
    `eval "echo \\\${$(($# - 1))}" > ${repo}/.git/refs/heads/main.lock; touch ${repo}/.git/HEAD.lock`
  const halfWritten = (repo) => `real; rm ${repo}/two.txt; : > ${repo}/one.txt`

  it.each([
    ["after building the merge", "commit-tree", () => "real", false],
    ["after making the trial tree", "read-tree --reset", () => "real", false],
    ["with the checkout locked", "read-tree -m -u", () => ":", false],
    ["with the files written aside", "read-tree -m -u", () => "real", false],
    ["inside the ref update", "spex: land", leaveRefLock, false],
    ["just after the base moved", "spex: land", () => "real", true],
    ["with some files missing or empty", "spex: land", halfWritten, true],
    ["with the files written but not the index", "--refresh", () => "real", true],
    ["before the record is written", "--no-renames", () => "", true]
  ])("%s, the base is wholly old or new and a rerun finishes", async (_, pattern, script, moved) => {
    await commitRound()
    const [before, wanted] = [await tree("main"), await project.sh("git rev-parse HEAD^{tree}", session.worktree)]
    const onceIndexed = `[ "$(cat ${project.repo}/one.txt)" = ${round} ] || exec real`
    await killedAt(project, merge(), pattern, script(project.repo) || onceIndexed)
    expect(await tree("main")).toBe(moved ? wanted : before)

    const { commit, alreadyLanded } = await project.json(merge())
    expect([await tree("main"), alreadyLanded]).toEqual([wanted, moved])
    expect(await project.sh("git status --porcelain")).toBe("M mine.txt")
    expect((await project.show(session)).landed).toBe(commit)
    await expectTidy(project)
  })

  it("keeps what the user edited after the kill, and stops them committing the old files meanwhile", async () => {
    await commitRound()
    await killedAt(project, merge(), "spex: land", "real")
    expect((await project.exec(["git", "commit", "-am", "Would undo the merge"])).stderr).toContain("index.lock")
    await project.sh("echo precious > one.txt")
    expect((await project.spex(merge())).stderr).toContain("did not follow main: one.txt")
    expect(read(`${project.repo}/one.txt`)).toBe("precious\n")
    expect(await project.sh("git status --porcelain; git checkout -q one.txt")).toBe("M mine.txt\n M one.txt")
  })

  it("lets close finish a killed squash", async () => {
    await commitRound()
    await killedAt(project, merge(), "spex: land", "real")
    expect(await project.json(["session", "close", session.id])).toMatchObject({ rescued: [] })
    expect(await project.sh("git status --porcelain")).toBe("M mine.txt")
    await expectTidy(project)
  })

  it.each([
    ["--ignored", ":"],
    ["--no-deref -d", ":"],
    ["--no-deref -d", "real"]
  ])("finishes merge --close that was killed at %s (%s)", async (pattern, script) => {
    session = await finishedWith(project, `touch closing${++round}`)
    await killedAt(project, [...merge(), "--close"], pattern, script)
    const landed = await project.sh("git rev-parse main")
    expect(await project.json([...merge(), "--close"])).toMatchObject({ commit: landed, closed: { closed: true } })
    expect(existsSync(session.worktree)).toBe(false)
    expect(await project.sh(`git branch --list 'spex/*'; find ${project.stateDir()}/scratch -name 'closing*'`)).toBe("")
    expect(await project.json(["session", "ls"])).toEqual([])
  })

  it("loses nothing when a forced close is killed before or after its rescue", async () => {
    session = await finishedWith(project, "touch kept.txt")
    await project.sh("echo loose > loose.txt", session.worktree)
    const close = ["session", "close", session.id, "--force"]
    await killedAt(project, close, "commit-tree")
    await killedAt(project, close, "--no-deref -d")
    await project.json(close)
    const saved = await project.sh(
      "git for-each-ref --format='%(refname)' refs/spex | xargs -n1 git ls-tree --name-only"
    )
    expect(saved.split("\n")).toEqual(expect.arrayContaining(["kept.txt", "loose.txt"]))
  })
})
