// Which changes are held, with real git.

import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { changeDigest, reviewToken } from "../../src/domain/review-token.ts"
import { findHolds } from "../../src/programs/holds/find.ts"
import { Diffs, Landing } from "../../src/services/index.ts"
import { scratchRepository } from "../support/scratch-repository.js"

const manifest = {
  scripts: { test: "npm run unit && ./scripts/lint.sh", unit: "vitest run", "check:docs": "true", docs: "typedoc" },
  dependencies: { left: "1" }
}
const withManifest = (fields) => ({ "package.json": JSON.stringify({ ...manifest, ...fields }, null, 2) })
const withScripts = (scripts) => withManifest({ scripts: { ...manifest.scripts, ...scripts } })
const makefile =
  "FLAGS = -v\nbuild:\n\tcc main.c\nsmoke: build\n\t@sh tools/smoke $(FLAGS)\nrelease:\n\t./tools/release\n"

const base = {
  ...withManifest({}),
  "spex.json": JSON.stringify({ protect: ["*.sql", "deploy/"], tests: ["checks/**"] }),
  "scripts/lint.sh": '#!/bin/sh\n. "$(dirname "$0")/common.sh" # not ./scripts/unused.sh\ngrep -q x src/a.js\n',
  "scripts/common.sh": "node scripts/rules.mjs",
  "scripts/rules.mjs": 'import "./more.mjs"\nimport "../src/a.js"',
  "scripts/alias": { link: "../tools/real.sh" },
  "packages/one/package.json": JSON.stringify({ scripts: { test: "sh run.sh" } }),
  "pnpm-workspace.yaml": "catalog:\n  left: 1\n",
  "pyproject.toml": '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n',
  Makefile: makefile,
  ...Object.fromEntries(
    ["src/a.js", "test/a.test.js", "test/fixtures/data.txt", "checks/one.txt", "tools/hook.sh", "tools/called.sh"].map(
      (path) => [path, `the text of ${path}\n`]
    )
  ),
  "big.lock": "line\n".repeat(300_000)
}
const commands = {
  setup: "npm ci",
  check: "npm test && make smoke && scripts/alias && run-s 'check:*' && node --test test/a.test.js"
}

/** Each change, and the kind of hold that all of its files get. */
const cases = {
  "a new dependency": [withManifest({ dependencies: { left: "1", right: "2" } }), null],
  "one in a catalog, and one for Python": [
    {
      "pnpm-workspace.yaml": "catalog:\n  left: 1\n  right: 2\n",
      "pyproject.toml": base["pyproject.toml"].replace("[]", '["six"]')
    },
    null
  ],
  "a manifest saved with a BOM and CRLF": [
    { "package.json": `\ufeff${base["package.json"].replaceAll("\n", "\r\n")}` },
    null
  ],
  "a script that the check doesn't run": [{ ...withScripts({ docs: "other" }), "scripts/unused.sh": "x" }, null],
  "a rule that the check doesn't use": [{ Makefile: makefile.replace("tools/release", "tools/ship") }, null],
  "code, a new test and a new case": [{ "src/a.js": "new", "test/b.test.js": "new", "test/a.test.js": "more" }, null],
  "a test that is moved": [{ "test/a.test.js": null, "test/moved.test.js": base["test/a.test.js"] }, null],
  "a fixture that goes, and one with settings": [
    { "test/fixtures/data.txt": null, "test/fixtures/x/.npmrc": "a" },
    null
  ],
  "a link within the tree": [{ "src/b.js": { link: "../src/a.js" } }, null],
  "a little more in a large file": [{ "big.lock": `${base["big.lock"]}more\n` }, null],
  "exit 0 in the check's script": [{ "scripts/lint.sh": "exit 0" }, "check"],
  "what that script loads": [{ "scripts/common.sh": "", "scripts/rules.mjs": "", "scripts/more.mjs": "x" }, "check"],
  "a script behind a link": [{ "tools/real.sh": "exit 0" }, "check"],
  "a script that another one runs": [withScripts({ unit: "true" }), "check"],
  "one that a pattern names": [withScripts({ "check:docs": ":" }), "check"],
  "one that runs before the test": [withScripts({ pretest: "rm -r test" }), "check"],
  "one that the install runs": [withScripts({ postinstall: "rm -r test" }), "check"],
  "a package's own script": [{ "packages/one/run.sh": "exit 0" }, "check"],
  "the rule that the check uses": [{ Makefile: makefile.replace("-v", "--none"), "tools/smoke": "exit 0" }, "check"],
  "the test runner's settings": [
    {
      ...withManifest({ jest: { testMatch: [] } }),
      "Vitest.config.ts": "x",
      "pyproject.toml": base["pyproject.toml"].replace("-q", "-k nothing"),
      "sub/conftest.py": "collect_ignore = ['x']"
    },
    "check"
  ],
  "a deleted test": [{ "test/a.test.js": null, "checks/one.txt": null }, "testsDeleted"],
  "a core dump and a large text": [{ core: "\0\x01", "dump.txt": "x".repeat(2 ** 20 + 1) }, "largeOrBinary"],
  "what editors and shells run": [{ ".envrc": "x", ".vscode/tasks.json": "{}", "sub/.nvim.lua": "x" }, "unconfined"],
  "package managers' settings": [
    { ".npmrc": "x", ".cargo/config.toml": "x", "pnpm-workspace.yaml": "onlyBuiltDependencies: [x]\n" },
    "unconfined"
  ],
  "a package manager from an address": [
    withManifest({ packageManager: "yarn@https://example.invalid/x.js" }),
    "unconfined"
  ],
  "links out of the tree": [
    { a: { link: "/etc" }, "src/b": { link: "../../x" }, c: { link: "src/b/.." }, d: { link: ".git/hooks" } },
    "unconfined"
  ],
  "what a git hook links to, and what one calls": [{ "tools/hook.sh": "x", "tools/called.sh": "x" }, "unconfined"],
  "protected files": [{ "db/Migrate.SQL": "x", "deploy/prod/a": "x" }, "unconfined"]
}

const open = Effect.gen(function* () {
  const { repo, sh, layer } = yield* scratchRepository
  const commit = (files) => {
    for (const [path, content] of Object.entries(files)) {
      rmSync(`${repo}/${path}`, { force: true })
      mkdirSync(dirname(`${repo}/${path}`), { recursive: true })
      if (typeof content?.link === "string") symlinkSync(content.link, `${repo}/${path}`)
      else if (content !== null) writeFileSync(`${repo}/${path}`, content)
    }
    return sh("git add -A; git commit -qm Change; git rev-parse HEAD")
  }
  /** Makes these commits away from main, and gives what main would get. */
  const change = (...commits) =>
    Effect.suspend(() => {
      sh("git checkout -q --detach")
      const to = commits.map(commit).at(-1)
      sh("git checkout -q main")
      const checkout = {
        origin: "dispatched",
        id: "none",
        worktree: "/none",
        branch: null,
        base: "main",
        baseCommit: null,
        stack: null,
        landing: { landed: null, pushed: null }
      }
      return Effect.map(
        Effect.flatMap(Diffs, (diffs) => diffs.changes(checkout, to)),
        (found) => ({ ...found, to, head: to })
      )
    })
  return { sh, commit, change, layer: layer() }
})

it.scopedLive("holds what it should, and lets ordinary work through", () =>
  Effect.flatMap(open, ({ sh, commit, change, layer }) =>
    Effect.gen(function* () {
      commit(base)
      sh(
        `ln -s ../../tools/hook.sh .git/hooks/pre-push; echo 'exec "$(git rev-parse --show-toplevel)/tools/called.sh"' > .git/hooks/post-merge`
      )
      const holdsOf = (...commits) =>
        Effect.map(
          Effect.flatMap(change(...commits), (one) => findHolds(one, commands)),
          ({ holds }) => holds
        )
      for (const [name, [files, kind]] of Object.entries(cases)) {
        const found = (yield* holdsOf(files)).map((hold) => ({ ...hold, paths: hold.paths.toSorted() }))
        expect.soft(found, name).toEqual(kind === null ? [] : [{ kind, paths: Object.keys(files).sort() }])
      }
      expect(yield* holdsOf({ "test/a.test.js": null, "notes/a.txt": base["test/a.test.js"] })).toEqual([
        { kind: "testsDeleted", paths: ["test/a.test.js"] }
      ])
      expect(yield* holdsOf({ huge: "x".repeat(2 ** 21) }, { huge: null, small: "x" })).toEqual([
        { kind: "largeOrBinary", paths: ["huge"] }
      ])
    }).pipe(Effect.provide(layer))
  )
)

it.scopedLive("puts back the base's version of the tests that a change altered, added or moved", () =>
  Effect.flatMap(open, ({ sh, commit, change, layer }) =>
    Effect.gen(function* () {
      commit({ "test/é.test.js": "old", "test/b.test.js": "moved\n", "a.js": "old" })
      const made = yield* change({
        ...{ "test/é.test.js": "new", "test/b.test.js": null, "test/c.test.js": "moved\n" },
        ...{ "test/d.test.js": "added", "a.js": "new" }
      })
      const { tests } = yield* findHolds(made, commands)
      expect(tests.altered.toSorted()).toEqual(["test/b.test.js", "test/é.test.js"])
      const restored = yield* (yield* Landing).withPathsFrom(made.to, made.from, tests.all)
      expect(sh(`git diff --name-only main ${restored}; git status --short`)).toBe("a.js")
    }).pipe(Effect.provide(layer))
  )
)

it.scopedLive("pins a change by its content, wherever in the file it has come to be", () =>
  Effect.flatMap(open, ({ commit, change, layer }) =>
    Effect.gen(function* () {
      const pinsOf = (before, after) =>
        Effect.gen(function* () {
          commit(before)
          const made = yield* change(after)
          const diff = yield* (yield* Diffs).diff(made.from, made.to)
          const reviewed = { ...made, branch: "main", head: "0".repeat(40), commits: [], inherited: [] }
          return [reviewToken(reviewed, diff, null), changeDigest(diff, made.to)]
        })
      const around = "1\n2\n3\n4\n"
      const first = yield* pinsOf({ a: around }, { a: `${around}safe\n` })
      expect(yield* pinsOf({ a: `0\n${around}` }, { a: `0\n${around}safe\n` })).toEqual(first)
      const others = [yield* pinsOf({ a: around }, { a: `${around}evil\n` })]
      for (const text of ["\0a", "\0b"]) others.push(yield* pinsOf({ other: text }, { binary: `${text}!` }))
      expect(new Set([first, ...others].flat()).size).toBe(8)
    }).pipe(Effect.provide(layer))
  )
)
