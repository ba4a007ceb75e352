// One contract for every forge. Both servers give two items a page, so each list here takes several.

import { Effect } from "effect"
import { expect, it, onTestFinished, vi } from "vitest"
import { forgeOf } from "../../src/domain/forge-address.ts"
import { ForgeFake } from "../../src/layers/fake/forge.ts"
import { makeWorld } from "../../src/layers/fake/world.ts"
import { Forge } from "../../src/services/index.ts"
import { startGitea } from "../support/gitea.js"
import { startGitHub } from "../support/github-stand-in.js"
import { describeWith } from "../support/needs.js"
import { scratchRepository } from "../support/scratch-repository.js"

const expired = "0123456789abcdef0123456789abcdef01234567"

const overGit = ({ sh, layer }, address) => {
  sh(`git remote add origin ${address}; git push -q origin main`)
  const push = (branch) =>
    sh(`git checkout -q ${branch} 2>/dev/null || git checkout -qb ${branch} main
      printf 'one\\n%s\\n' "$(git rev-parse HEAD)" > a.txt; git add a.txt; git commit -qm Work
      git push -q origin ${branch} 2>/dev/null; git rev-parse HEAD`)
  return { push, layer: layer() }
}

const fake = async () => {
  const world = makeWorld()
  const { branches, pulls } = world.remote
  let made = 0
  const comment = (number, text, more) =>
    pulls[number - 1].comments.push({
      id: `${++made}`,
      author: "reviewer",
      at: "",
      text,
      verdict: null,
      path: null,
      line: null,
      ...more
    })
  const states = { failure: "failed", success: "passed", pending: "pending" }
  return {
    place: { kind: "github", url: "https://forge.test" },
    layer: ForgeFake(world),
    push: (branch) => branches.set(branch, `${++made}`.repeat(40)).get(branch),
    comment,
    review: (number, body, path, line, remark) => {
      comment(number, body, { verdict: "changesRequested" })
      comment(number, remark, { path, line })
    },
    check: (_, name, state, summary) => pulls.at(-1).checks.push({ name, state: states[state], summary, url: null }),
    merge: (number) =>
      Object.assign(pulls[number - 1].pull, { state: "merged", mergeCommit: "a".repeat(40) }).mergeCommit,
    issue: (title, body, label, isByOutsider) =>
      world.remote.issues.push({ number: ++made, url: `issues/${made}`, title, body, label, isTrusted: !isByOutsider }),
    needReview: (isNeeded) =>
      Object.assign(world.remote, { mergeAnswer: isNeeded ? { kind: "needs", what: "review" } : null }),
    expire: () => Object.assign(world.remote, { loggedIn: false })
  }
}

const gitea = async (scratch) => {
  const server = await startGitea()
  onTestFinished(server.stop)
  const site = await server.repository("project")
  vi.stubEnv("GITEA_TOKEN", `${server.token}\r\n`)
  const expire = () => vi.stubEnv("GITEA_TOKEN", expired)
  const needReview = (isNeeded) => site.protect({ required_approvals: Number(isNeeded) })
  return { ...site, ...overGit(scratch, site.address), place: { kind: "gitea", url: server.url }, expire, needReview }
}

const gitHub = async (scratch) => {
  const site = await startGitHub(scratch.home)
  onTestFinished(site.stop)
  for (const pair of Object.entries({ ...site.env, GH_DEBUG: "api", CLICOLOR_FORCE: "1" })) vi.stubEnv(...pair)
  const expire = () => vi.stubEnv("GH_ENTERPRISE_TOKEN", expired)
  const needReview = (isNeeded) =>
    Object.assign(site.rules, isNeeded ? { state: "BLOCKED", review: "REVIEW_REQUIRED" } : { state: "CLEAN" })
  return { ...site, ...overGit(scratch, site.address), place: { kind: "github", url: site.url }, expire, needReview }
}

const asking = (site) => (use) =>
  Effect.flatMap(Forge, (forge) => forge.pullRequests({ ...site.place, owner: "team", name: "project" })).pipe(
    Effect.flatMap(use),
    Effect.provide(site.layer),
    Effect.merge,
    Effect.runPromise
  )

const inScratch = (start, test) => () =>
  Effect.flatMap(scratchRepository, (scratch) => Effect.promise(async () => test(await start(scratch)))).pipe(
    Effect.scoped,
    Effect.runPromise
  )

const keepsTheContract = async (site) => {
  const ask = asking(site)
  const [source, text] = [
    { owner: "team", name: "project", branch: "fix/été#1" },
    { title: "Retry «uploads»", body: "@file\n\n`$(x)`", base: "main" }
  ]
  // Gitea takes a moment to learn of a pushed branch.
  const opened = (from, draft) =>
    vi.waitFor(
      async () => {
        const pull = await ask((pulls) => pulls.open(from, text, draft))
        expect(pull).toMatchObject({ ...text, draft, state: "open", mergeCommit: null })
        return pull
      },
      { timeout: 30_000, interval: 300 }
    )

  for (const branch of ["other-1", "other-2"]) {
    site.push(branch)
    await opened({ ...source, branch }, false)
  }
  const first = site.push(source.branch)
  expect(await ask((pulls) => pulls.findOpen(source))).toBe(null)
  const pull = await opened(source, true)
  const { number } = pull
  expect(pull).toMatchObject({
    head: first,
    url: expect.stringMatching(new RegExp(`^${site.place.url}/.*/${number}$`))
  })
  expect(await ask((pulls) => pulls.findOpen(source))).toEqual(pull)
  expect(await ask((pulls) => pulls.findOpen({ ...source, branch: "other-1" }))).toMatchObject({ number: 1 })
  expect((await ask((pulls) => pulls.open(source, text, false)))._tag).toBe("ForgeFailed")
  expect((await ask((pulls) => pulls.read(99)))._tag).toBe("ForgeFailed")

  const changed = { title: "Retry", base: "other-1" }
  expect(await ask((pulls) => pulls.update(pull, changed))).toEqual({ ...pull, ...changed })
  expect(await ask((pulls) => pulls.update(pull, { base: "main" }))).toEqual({ ...pull, title: "Retry" })
  const second = site.push(source.branch)
  await expect
    .poll(() => ask((pulls) => pulls.commits(pull)), { interval: 300 })
    .toEqual(expect.arrayContaining([first, second]))
  const moved = await ask((pulls) => pulls.read(number))
  expect(moved.head).toBe(second)

  expect(await ask((pulls) => pulls.feedback(moved))).toEqual({ checks: [], comments: [] })
  for (const body of ["One", "Two", "Three"]) await site.comment(number, body)
  await site.review(number, "Not yet", "a.txt", 2, "Rename this")
  const outcomes = { build: "success", docs: "success", lint: "pending", unit: "failure" }
  for (const [name, state] of Object.entries(outcomes)) await site.check(second, name, state, `${name} says`)
  const { checks, comments } = await ask((pulls) => pulls.feedback(moved))
  expect(checks.map(({ name, state, summary }) => `${name} ${state}: ${summary}`).sort()).toEqual([
    "build passed: build says",
    "docs passed: docs says",
    "lint pending: lint says",
    "unit failed: unit says"
  ])
  expect(comments.slice(0, 3)).toMatchObject(
    ["One", "Two", "Three"].map((body) => ({ author: "reviewer", text: body }))
  )
  expect(comments.find(({ verdict }) => verdict)).toMatchObject({ text: "Not yet", verdict: "changesRequested" })
  expect(comments.find(({ path }) => path)).toMatchObject({ text: "Rename this", path: "a.txt", line: 2 })
  expect(new Set(comments.map(({ id }) => id)).size).toBe(5)

  // Even an administrator's login doesn't go round a review, and no other commit than the one that is named merges.
  const oldest = await ask((pulls) => pulls.read(1))
  const merging = (pull) => expect.poll(() => ask((pulls) => pulls.merge(pull, false)), { interval: 300 })
  await site.needReview(true)
  await merging(oldest).toMatchObject({ kind: "needs", what: "review" })
  await ask((pulls) => pulls.disarm(1))
  await site.needReview(false)
  site.push("other-1")
  await merging(oldest).toMatchObject({ kind: "refused" })
  await expect.poll(async () => (await ask((pulls) => pulls.read(1))).head).not.toBe(oldest.head)
  expect((await ask((pulls) => pulls.read(1))).state).toBe("open")

  const mergeCommit = await site.merge(2, "squash")
  expect(await ask((pulls) => pulls.read(2))).toMatchObject({ state: "merged", mergeCommit })
  expect(await ask((pulls) => pulls.findOpen({ ...source, branch: "other-2" }))).toBe(null)

  for (const issue of [
    ["Ours", "Do it.", "agent"],
    ["Not for agents", "", "other"],
    ["Theirs", "Please.", "agent", true],
    ["Later", "", "agent"]
  ])
    await site.issue(...issue)
  expect(await ask((pulls) => pulls.issues("agent"))).toMatchObject([
    { title: "Ours", body: "Do it.", isTrusted: true, url: expect.stringContaining("issues/") },
    { title: "Theirs", isTrusted: false },
    { title: "Later", body: "" }
  ])
  expect(await ask((pulls) => pulls.issues("unknown"))).toEqual([])

  site.expire()
  const refusal = await ask((pulls) => pulls.findOpen(source))
  expect(refusal._tag).toBe("ForgeLoginNeeded")
  expect(refusal.message + JSON.stringify(refusal)).not.toContain(expired)
}

for (const [name, programs, start] of [
  ["the fake", [], fake],
  ["a real Gitea", ["gitea"], gitea],
  ["the real gh, on a stand-in for GitHub", ["gh"], gitHub]
]) {
  describeWith(programs, name, () => {
    it("opens, finds, updates, reads and merges pull requests, and lists issues", inScratch(start, keepsTheContract))
  })
}

describeWith(["gh"], "what only GitHub does", () => {
  const source = { owner: "team", name: "fork", branch: "work" }
  const opened = async (site) => {
    site.push("work")
    return asking(site)((pulls) => pulls.open(source, { title: "Work", body: "", base: "main" }, false))
  }

  it(
    "gives each job's latest run, with a failure's annotations and the end of its log",
    inScratch(gitHub, async (site) => {
      const [ask, pull] = [asking(site), await opened(site)]
      const lines = [
        "Run npm test",
        "\x1b[31mexpected 1 to be 2\x1b[0m",
        "##[error]Process completed with exit code 1.",
        "Cleaning up"
      ]
      const log = lines.map((line) => `2020-01-01T00:00:00.1234567Z ${line}\r\n`).join("")
      const annotations = [{ path: "a.test.js", start_line: 7, annotation_level: "failure", message: "Not equal" }]
      for (const [name, conclusion, more] of [
        ["lint", "failure"],
        ["lint", "success"],
        ["docs", "cancelled"],
        ["test", "failure", { log, annotations }],
        ["test", "success", { workflow: 2 }]
      ])
        site.job(pull.head, name, conclusion, more)
      const details = `a.test.js:7: Not equal\nIts log ended:\nRun npm test\nexpected 1 to be 2\n${lines[2]}`
      expect(await ask((pulls) => pulls.checks(pull.head, true))).toMatchObject([
        { name: "lint", state: "passed" },
        { name: "docs", state: "cancelled" },
        { name: "test", state: "failed", details },
        { name: "test", state: "passed" }
      ])

      site.requests.length = 0
      expect(await ask((pulls) => pulls.checks(pull.head, false))).toHaveLength(4)
      expect(new Set(site.requests.map(({ status, version }) => `${status} ${version}`))).toEqual(
        new Set(["304 2022-11-28"])
      )

      site.rules.isFineGrained = true
      site.comment(1, "Still here")
      expect(await ask((pulls) => pulls.feedback(pull))).toMatchObject({
        checks: [{ state: "unknown" }],
        comments: [{ text: "Still here" }]
      })
    })
  )

  it(
    "follows a renamed repository, and merges by itself, by auto-merge or through the queue",
    inScratch(gitHub, async (site) => {
      site.rules.isRenamed = true
      const [ask, pull] = [asking(site), await opened(site)]
      const merge = (rules, wasArmed = false) =>
        Object.assign(site.rules, rules) && ask((pulls) => pulls.merge(pull, wasArmed))
      expect([pull.number, site.pulls[0].head_repo]).toEqual([1, "team/fork"])
      for (const state of ["DIRTY", "BEHIND"]) expect(await merge({ state })).toEqual({ kind: "outdated" })
      expect(await merge({ state: "BLOCKED" })).toEqual({ kind: "needs", what: "checks", isArmed: true })
      expect(site.pulls[0]).toMatchObject({ isArmed: true })
      await ask((pulls) => pulls.disarm(1))
      expect(await merge({ state: "CLEAN", hasQueue: true })).toEqual({ kind: "needs", what: "queue", isArmed: true })
      await ask((pulls) => pulls.disarm(1))
      expect([(await merge({}, true)).kind, site.pulls[0].isArmed, site.pulls[0].mergedAs]).toEqual([
        "refused",
        false,
        undefined
      ])
      expect([await merge({ hasQueue: false }), site.pulls[0].mergedAs]).toEqual([{ kind: "merged" }, pull.head])

      site.rules.limitedFor = 5
      const { limitedUntil } = await ask((pulls) => pulls.read(1))
      site.requests.length = 0
      expect([(await ask((pulls) => pulls.read(1))).limitedUntil, site.requests]).toEqual([limitedUntil, []])
      site.rules.limitedFor = 0
      await expect.poll(() => ask((pulls) => pulls.read(1))).toMatchObject({ state: "merged" })
    })
  )
})

it.each([
  ["git@github.com:team/project.git", {}, "github https://github.com team project"],
  ["https://me:secret@GitHub.com/team/project/", {}, "github https://github.com team project"],
  ["ssh://git@ssh.github.com:443/team/project.git", {}, "github https://github.com team project"],
  ["https://github.com.example.org/team/project", {}, null],
  ["git@github.com:team/project.git", { forge: "none" }, null],
  ["ssh://git@code.test:2222/team/project.git", { forge: "forgejo" }, "gitea https://code.test team project"],
  [
    "http://me:p@ss@code.test:3000/git/team/project.git",
    { forge: "gitea" },
    "gitea http://code.test:3000/git team project"
  ],
  ["work:team/project", { forge: "github", forgeUrl: "https://code.test/" }, "github https://code.test team project"],
  ["/srv/team/project.git", { forge: "gitea" }, null]
])("the forge of %s with %j", (address, settings, expected) => {
  const found = forgeOf(address, settings)
  expect(found && Object.values(found).join(" ")).toBe(expected)
})
