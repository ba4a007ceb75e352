import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest"
import { addFile, expectReady, openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll, configure, expectTidy } from "../support/landing.js"
import { describeWith } from "../support/needs.js"
import { done } from "../support/project.js"

let project
beforeAll(async () => {
  project = await openGitProject({ sandbox: false })
  await project.sh(commitAll)
})
beforeEach(() => configure(project, {}))
afterAll(() => project.close())

const ready = async (name, ...flags) => expectReady(await project.worker([addFile(name), proposeMerge], ...flags))
const pathsIn = ({ files }) => files.map(({ path }) => path)
const tip = () => project.sh("git rev-parse main")

describe("commits that a session inherited", () => {
  it.each([
    ["as it is", []],
    ["after the worker has rebased", ["git rebase -q main", proposeMerge]]
  ])("stay out when the base was rewritten, %s", async (name, again) => {
    const own = `${name.length}.txt`
    await project.sh(`echo key > secret.env; echo ${name} > settings.txt; git add -A; git commit -qm 'Add settings'`)
    const session = await ready(own)
    await project.sh("git rm -q secret.env; git commit -q --amend --no-edit")
    if (again.length > 0) expectReady(await project.nextTurn(session, again))

    const review = await project.session("review", session)
    expect([pathsIn(review), review.inherited]).toMatchObject([[own], [{ subject: "Add settings" }]])
    expect(await project.refused("merge", session)).toMatchObject({
      tag: "InheritedCommits",
      message: expect.stringContaining(review.inherited[0].id.slice(0, 12))
    })
    const printed = (await project.spex(["session", "review", session.id])).stdout.split("spex ").at(-1)
    await project.sh(`${project.command} ${printed.trim()} --close`)
    expect(await project.sh("git log -2 --format=%s; git log --format=%s main -- secret.env")).toBe(
      `Add ${own}\nAdd settings`
    )
  })

  it("of a rejected parent land only when asked for, and as they were reviewed", async () => {
    const parent = await ready("parent.txt")
    const child = await ready("child.txt", "--base", parent.branch)
    await project.session("close", parent, "--force")
    const own = await project.session("review", child, "--into", "main", "--diff")
    expect([pathsIn(own), own.base, own.diff]).toEqual([["child.txt"], "main", expect.not.stringContaining("parent")])
    expect((await project.refused("review", child, "--into", "nowhere")).tag).toBe("NoMergeTarget")

    const merge = ["--into", "main", "--with-inherited", "--expect"]
    expect((await project.refused("merge", child, "--into", "main")).tag).toBe("InheritedCommits")
    expect((await project.refused("merge", child, ...merge, own.expect)).tag).toBe("HeadMoved")
    const all = await project.session("review", child, "--into", "main", "--with-inherited")
    expect(pathsIn(all)).toEqual(["child.txt", "parent.txt"])
    await project.session("merge", child, ...merge, all.expect, "--close")
    expect(await project.sh("cat parent.txt child.txt")).toBe("parent.txt\nchild.txt")
  })
})

describe("--expect", () => {
  it("pins the target and the note, and outlasts other work that lands", async () => {
    const session = await ready("pinned.txt")
    await project.sh("git branch other")
    const { expect: first } = await project.session("review", session)
    expect((await project.refused("merge", session, "--expect", first, "--into", "other")).tag).toBe("HeadMoved")
    await project.nextTurn(session, [done("Do not merge this.")])
    expect((await project.refused("merge", session, "--expect", first)).message).toContain("not what was reviewed")

    const { expect: second } = await project.session("review", session)
    await project.sh(addFile("meanwhile.txt"))
    await project.session("merge", session, "--expect", second)
  })
})

it("stops reading as landed once the landing is reset off its base, and lands again", async () => {
  for (const flags of [[], ["--squash"]]) {
    const [before, session] = [await tip(), await ready(`reset${flags.length}.txt`)]
    await project.session("merge", session, ...flags)
    await project.nextTurn(session, [done("Nothing more.")])
    expect((await project.show(session)).landed).toBe(await tip())
    await project.sh(`git reset -q --hard ${before}`)
    expect((await project.json(["session", "ls"])).find(({ id }) => id === session.id).landed).toBe(null)
    expect((await project.refused("close", session)).tag).toBe("UnlandedWork")
    expect(await project.session("merge", session, "--close")).toMatchObject({ alreadyLanded: false })
  }
})

describe("what was sent back", () => {
  const sentBack = async (session, steps) => {
    project.model.on("Your work did not land", steps)
    await project.refused("merge", session, "--send-back")
    return project.wait(session)
  }

  it("is not ready while the conflict stands, or its markers are committed", async () => {
    const session = await ready("clash.txt")
    await project.sh(addFile("clash.txt", "ours"))
    expect(await sentBack(session, [proposeMerge])).toMatchObject({
      status: "asking",
      note: expect.stringContaining("it conflicts with main in clash.txt")
    })
    const marked = await project.nextTurn(session, ["git merge main || git commit -qam Merge", proposeMerge])
    expect(marked).toMatchObject({ status: "asking", note: expect.stringContaining("conflict markers: clash.txt") })
    expectReady(await project.nextTurn(session, [addFile("clash.txt", "both"), proposeMerge]))
  })

  it("is not ready with no commit since its check failed", async () => {
    configure(project, { check: "false" })
    expect((await sentBack(await ready("failing.txt"), [proposeMerge])).note).toContain("nothing has been committed")
  })
})

it("holds the commits that spex makes to the repository's commit-msg rule", async () => {
  const [squashed, merged] = [await ready("squashed.txt"), await ready("merged.txt")]
  const rule = `head -1 "$1" | grep -qE "^(feat: |Merge branch )" || { echo Start with a type; exit 1; }; echo 'Seen: yes' >> "$1"`
  project.write(`${project.repo}/.git/hooks/commit-msg`, `#!/bin/sh\n${rule}\n`)
  await project.sh("chmod +x .git/hooks/commit-msg")
  const before = await tip()
  for (const flags of [[], ["--message", "No type"]]) {
    expect(await project.refused("merge", squashed, "--squash", ...flags)).toMatchObject({
      tag: "MessageRejected",
      message: expect.stringMatching(/Start with a type.*--message/)
    })
  }
  expect([(await project.refused("merge", squashed, "-m", " ")).tag, await tip()]).toEqual(["TextRejected", before])
  await project.session("merge", squashed, "--squash", "--message", "feat: one $(thing)")
  await project.session("merge", merged)
  expect(await project.sh("rm .git/hooks/commit-msg; git log --first-parent -2 --format=%B")).toBe(
    `Merge branch '${merged.branch}' into main\nSeen: yes\n\nfeat: one $(thing)\nSeen: yes`
  )
})

describeWith(["bwrap"], "a disk that fills during a merge", () => {
  it("leaves the checkout whole and unlocked, however little is free, and a rerun lands", async () => {
    await project.sh(`seq 1 50000 > big.txt; ${commitAll}`)
    const session = expectReady(
      await project.worker([
        `seq 2 60000 > big.txt; mkdir deep; ${addFile("deep/new.txt")}; ${commitAll}`,
        proposeMerge
      ])
    )
    const merge = `${project.command} session merge ${session.id} --json`
    project.write(
      `${project.root}/fill.sh`,
      `cp -a ${project.root}/copy/. .; git status >/dev/null
      for free in 0 1 2 4 8 40 80 120; do
        cat /dev/zero > .git/filler 2>/dev/null; truncate -s -$((free * 4096)) .git/filler
        ${merge} >/dev/null; echo "$?:$(git status --porcelain --untracked-files=all):$(wc -l < big.txt):$(ls .git | grep -e lock -e spex-index)"
        rm .git/filler
      done
      ${merge} >/dev/null; echo "$?:$(git status --porcelain):$(wc -l < big.txt):$(cat deep/new.txt)"`
    )
    // The repository is on a small file system that only this script sees.
    const onSmallDisk = `bwrap --dev-bind / / --size 16777216 --tmpfs ${project.repo} --chdir ${project.repo}`
    const rounds = (await project.sh(`cp -a . ../copy; ${onSmallDisk} sh ../fill.sh`)).split("\n")
    expect(rounds.slice(0, 6)).toEqual(Array(6).fill("7::50000:"))
    for (const round of rounds.slice(6, -1)) expect(["7::50000:", "0::59999:"]).toContain(round)
    expect(rounds.at(-1)).toBe("0::59999:deep/new.txt")
    await expectTidy(project)
  })
})
