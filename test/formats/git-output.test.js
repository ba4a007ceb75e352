import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { Effect, FastCheck as fc } from "effect"
import { afterAll, beforeAll, expect, it } from "vitest"
import { parseDiff } from "../../src/dashboard/ui/pages/review/parse-diff.ts"
import { differences, diffOf } from "../../src/layers/git/changes.ts"
import { changesOf } from "../../src/layers/git/preview.ts"
import { specsAt } from "../../src/layers/git/specs.ts"
import { madeOf } from "../support/property.js"

// All the generated cases share one pair of commits, so that real git runs only a few times.
const name = madeOf([...'a é語"\\\t\n:*', " b/", "\x01"], { maxLength: 5 }).map((text) => text.replaceAll("/", "/d"))
const lines = fc.array(
  fc.constantFrom("same", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x", "\\ No", "é\r", "1 blob 2"),
  { maxLength: 15 }
)
const kind = fc.constantFrom("added", "removed", "changed", "renamed")

/** Each file has lines of its own, so that git pairs only the true renames. */
const cases = fc.sample(fc.tuple(kind, name, lines, lines), { seed: 1, numRuns: 120 }).map(([change, id, a, b], n) => {
  const own = (mark) => Array.from({ length: 12 }, (_, line) => `${mark} ${n} ${line} ${`${n}.`.repeat(20)}`)
  const path = `.spec/${n}-${id}/spec.md`
  const before = change === "added" ? [] : [...a, ...own("kept")]
  const after = { added: [...b, ...own("new")], removed: [], changed: [...b, ...own("kept"), "end"], renamed: before }
  return { change, path, oldPath: change === "renamed" ? `old/${n}-${id}` : null, before, after: after[change] }
})

const textOf = (all) => all.map((line) => `${line}\n`).join("")
const byPath = (files) => new Map(files.map((file) => [file.path, file]))
let [repository, from, to] = []

beforeAll(() => {
  const root = mkdtempSync(`${tmpdir()}/spex-git-`)
  repository = { root, commonDir: `${root}/.git`, stateDir: `${root}/.git/state` }
  const env = { PATH: process.env.PATH, HOME: root }
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd: root, env, encoding: "utf8" }).trim()
  const commit = (files) => {
    for (const [path, all] of files.filter(([, some]) => some.length > 0)) {
      mkdirSync(`${root}/${path.slice(0, path.lastIndexOf("/"))}`, { recursive: true })
      writeFileSync(`${root}/${path}`, textOf(all))
    }
    return sh("git add -A; git -c user.name='A é' -c user.email=a@b commit -qm 'A: subject'; git rev-parse HEAD")
  }
  sh("git init -q -b main")
  from = commit(cases.map(({ path, oldPath, before }) => [oldPath ?? path, before]))
  sh("git checkout -qb work; rm -r .spec old")
  to = commit(cases.map(({ path, after }) => [path, after]))
})
afterAll(() => rmSync(repository.root, { recursive: true }))

it("reads each file's change and line counts, whatever its name", async () => {
  const checkout = { id: "", origin: "dispatched", worktree: "/", branch: "work", base: "main", baseCommit: from }
  const { commits, files } = await Effect.runPromise(
    changesOf(repository, { ...checkout, landing: { landed: null } }, to)
  )
  expect(commits).toEqual([{ id: to, author: "A é", subject: "A: subject", body: expect.any(String) }])
  expect(byPath(files.map(({ added, removed, ...file }) => ({ ...file, growth: added - removed })))).toEqual(
    byPath(cases.map(({ before, after, ...file }) => ({ ...file, growth: after.length - before.length })))
  )
})

it("reads which side has each path that differs", async () => {
  const found = await Effect.runPromise(differences(repository.root, from, to))
  const sides = cases.flatMap(({ change, path, oldPath }) => [
    [path, [change === "changed" || change === "removed", change !== "removed"]],
    ...(oldPath === null ? [] : [[oldPath, [true, false]]])
  ])
  expect(new Map(found.map(({ path, before, after }) => [path, [before !== null, after !== null]]))).toEqual(
    new Map(sides)
  )
})

it("reads a commit's specs to the byte", async () => {
  const kept = cases.filter(({ change }) => change !== "removed")
  expect(byPath(await Effect.runPromise(specsAt(repository, to)))).toEqual(
    byPath(kept.map(({ path, after }) => ({ path, text: textOf(after), problem: null })))
  )
})

it("numbers a diff's rows so that they rebuild both sides of every file", async () => {
  const files = byPath(parseDiff((await Effect.runPromise(diffOf(repository, from, to))).text))
  expect(files.size).toBe(cases.length)
  for (const { change, path, oldPath, before, after } of cases) {
    expect(files.get(path), path).toMatchObject({ change, from: oldPath })
    const { rows } = files.get(path)
    for (const row of rows) {
      if (row.before !== null) expect(row.text).toBe(before[row.before - 1])
      if (row.after !== null) expect(row.text).toBe(after[row.after - 1])
    }
    const without = (all, kind, side) =>
      all.filter((_, index) => !rows.some((row) => row.kind === kind && row[side] === index + 1))
    expect(without(before, "removed", "before")).toEqual(without(after, "added", "after"))
  }
})
