// Random histories on real git, through the live Git and Landing layers. Each commit adds a file of its own, so the
// files that a target gains show exactly whose commits it got.
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { ConfigProvider, Effect, FastCheck as fc, Layer } from "effect"
import { afterAll, beforeAll, expect, it, vi } from "vitest"
import { reviewToken } from "../../src/domain/review-token.ts"
import { worktreePath } from "../../src/domain/state-paths.ts"
import { liveAt } from "../../src/live.ts"
import { Landing, Project, SessionWork, Worktrees } from "../../src/services/index.ts"

let home
beforeAll(() => {
  home = realpathSync(mkdtempSync("/var/tmp/spex-"))
  writeFileSync(`${home}/.gitconfig`, "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n")
  vi.stubEnv("HOME", home)
  vi.stubEnv("XDG_CONFIG_HOME", home)
})
afterAll(() => {
  vi.unstubAllEnvs()
  rmSync(home, { recursive: true })
})

const sh = (cwd, script) =>
  execFileSync("sh", ["-ec", script], {
    cwd,
    env: { PATH: process.env.PATH, HOME: home },
    encoding: "utf8",
    stdio: "pipe"
  }).trim()
const words = (text) => text.split("\n").filter(Boolean).sort()
const add = (name) => `echo ${name} > ${name}; git add ${name}; git commit -qm ${name}`

/** Scripts by who runs them. `n` makes each commit's name unique. */
const moves = {
  "the worker commits": (n) => ({ worker: add(`own-${n}`) }),
  "the worker rebases": () => ({ worker: "git rebase -q main" }),
  "the worker merges main": () => ({ worker: "git merge -q --no-edit main" }),
  "the worker merges the parent": () => ({ worker: "git merge -q --no-edit parent" }),
  "main gains a commit": (n) => ({ user: add(`main-${n}`) }),
  "main drops a commit": () => ({ user: '[ "$(git rev-list --count main)" = 1 ] || git reset -q --hard HEAD~' }),
  "main's last commit is rewritten": (n) => ({
    user: `[ "$(git rev-list --count main)" = 1 ] || git reset -q --hard HEAD~; ${add(`amended-${n}`)}`
  }),
  "the parent is squashed": (n) => ({
    user: `git merge -q --squash parent; git commit -q --allow-empty -m squash-${n}`
  }),
  "the session lands": () => ({})
}

const history = fc.record({
  start: fc.constantFrom("main", "parent", "a bare commit"),
  steps: fc.array(fc.constantFrom(...Object.keys(moves), "the worker commits"), { minLength: 3, maxLength: 7 }),
  into: fc.constantFrom("main", "main", "release"),
  squash: fc.boolean(),
  withInherited: fc.boolean()
})

const noDiff = { text: "", truncated: false }

const play = (repo, { start, steps, into, squash, withInherited }) =>
  Effect.gen(function* () {
    const [worktrees, sessionWork, landing, { stateDir }] = yield* Effect.all([
      Worktrees,
      SessionWork,
      Landing,
      Project
    ])
    const filesOn = (revision) => words(sh(repo, `git ls-tree --name-only ${revision}`))
    const id = "abc123"
    let session = {
      ...{
        id,
        origin: "dispatched",
        worktree: worktreePath(stateDir, id),
        branch: "spex/abc123/task",
        landing: { landed: null }
      },
      base: start === "a bare commit" ? null : start,
      baseCommit: sh(repo, `git rev-parse ${start === "main" ? "main" : "parent"}`)
    }
    yield* worktrees.addWorktree(session)
    const turn = (script) =>
      Effect.all([
        worktrees.refresh(session),
        Effect.sync(() => sh(session.worktree, script)),
        sessionWork.collect(session)
      ])

    const land = (scope, how) =>
      Effect.gen(function* () {
        const { head } = yield* sessionWork.work(session)
        const preview = yield* landing.preview(session, head, scope)
        const { branch, onto } = preview
        expect(preview.conflicts).toEqual([])
        const messages = ["Landed\n"]
        const commit = yield* landing.commit(session, preview, {
          ...how,
          mustCommit: false,
          squashMessages: messages,
          mergeMessages: messages
        })
        const [before, after] = [filesOn(onto), filesOn(commit)]
        const gained = after.filter((name) => !before.includes(name))
        const subjects = words(sh(repo, `git log --no-merges --format=%s ${onto}..${commit}`))

        // What the preview showed is what the target gets, and it loses nothing.
        expect(preview.files.map(({ path, change }) => `${change} ${path}`).sort()).toEqual(
          gained.map((name) => `added ${name}`)
        )
        expect(before.filter((name) => !after.includes(name))).toEqual([])
        const isOwn = (name) => name.startsWith("own-")
        expect(after.filter(isOwn)).toEqual(filesOn(head).filter(isOwn))
        if (!scope.withInherited)
          expect([...gained, ...subjects].filter((name) => !isOwn(name) && name !== "Landed")).toEqual([])
        // Whatever else the session has, and the target lacks, was named.
        const named = preview.inherited.map(({ subject }) => subject)
        expect(named.filter(isOwn)).toEqual([])
        if (session.landing.landed === null) {
          const lacked = words(sh(repo, `git log --no-merges --format=%s ${onto}..${head}`)).filter(
            (name) => !isOwn(name)
          )
          expect(named.filter((name) => !name.startsWith("Merge")).sort()).toEqual(lacked)
        }
        const otherwise = yield* landing.preview(session, head, { ...scope, withInherited: !scope.withInherited })
        expect(reviewToken(otherwise, noDiff, null) === reviewToken(preview, noDiff, null)).toBe(named.length === 0)

        if (commit === onto) return
        yield* landing.land({ sessionId: id, branch, head, onto, commit }, [session])
        yield* landing.forget
        expect(sh(repo, `git status --porcelain; git rev-parse ${branch}`)).toBe(commit)
        session = { ...session, base: branch, landing: { landed: { head, commit } } }
      })

    yield* turn(add("own-first"))
    for (const [n, step] of steps.entries()) {
      const { worker, user } = moves[step](n)
      if (worker) yield* turn(worker)
      else if (user) sh(repo, user)
      else yield* land({ into: "main", withInherited: false }, { squash: n % 2 === 0 })
    }
    yield* land({ into, withInherited }, { squash })
  })

const runs = Number(process.env.SPEX_TEST_HISTORIES ?? 30)

it.each(fc.sample(history, { seed: 1, numRuns: runs }))("lands just what it showed, in history %#", async (one) => {
  const repo = mkdtempSync(`${home}/repo-`)
  mkdirSync(`${repo}.state`)
  sh(
    repo,
    `git init -q; ${add("root")}; git branch release; ${add("main-first")}; git checkout -qb parent; ${add("parent-1")}; ${add("parent-2")}; git checkout -q main`
  )
  const settings = Layer.setConfigProvider(ConfigProvider.fromMap(new Map([["SPEX_HOME", `${repo}.state`]])))
  const layer = Layer.provide(liveAt({ cwd: repo, entry: "/spex.cjs" }), settings)
  await Effect.runPromise(Effect.provide(play(repo, one), layer)).catch((error) =>
    expect.fail(`${JSON.stringify(one)}\n${error.message}`)
  )
})
