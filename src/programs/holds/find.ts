/** What holds a change back, as far as that can be told without running any of it. */

import { Effect, Record } from "effect"
import type { Hold } from "../../domain/holds/hold.ts"
import { holdsFrom } from "../../domain/holds/hold.ts"
import { leadsOut } from "../../domain/holds/loaded-code.ts"
import type { Followed } from "../../domain/holds/scripts.ts"
import { followCommands } from "../../domain/holds/scripts.ts"
import { belongsToTests, holdsTests, isFixture } from "../../domain/holds/tests.ts"
import { isCiFile } from "../../domain/holds/unconfined.ts"
import { folderOf } from "../../domain/naming.ts"
import type { Commands } from "../../domain/project-commands.ts"
import { loadMatcher, normalisePattern } from "../../formats/code-pattern.ts"
import type { ChangedFile, Changes, Preview } from "../../services/index.ts"
import { Diffs, foldersDownTo, Git } from "../../services/index.ts"
import { loadConfig } from "../config/load.ts"
import { guardedFilesIn, hookCommands } from "./unconfined.ts"

/** A file that git lists under both names is one that was renamed. */
export const pathsIn = (files: ReadonlyArray<ChangedFile>) =>
  files.flatMap(({ path, oldPath }) => (oldPath === null ? [path] : [oldPath, path]))

/** As in `.gitignore`, a glob with no slash matches in any folder. Letter case is ignored. */
const matcherFor = (globs: ReadonlyArray<string> = []) =>
  Effect.gen(function* () {
    if (globs.length === 0) return () => false
    const matcher = yield* loadMatcher
    const all = globs.map((glob) => matcher(`${/\/./.test(glob) ? "" : "**/"}${normalisePattern(glob).toLowerCase()}`))
    return (path: string) => all.some((matches) => matches(path.normalize().toLowerCase()))
  })

/** A limit on the search, far above how deep scripts call one another. */
const mostRounds = 12

/** Follows each list of commands through a commit's files, which are read as the search comes to them. */
const followIn = <Name extends string>(
  commit: string,
  paths: ReadonlyArray<string>,
  lists: Readonly<Record<Name, ReadonlyArray<string>>>
) =>
  Effect.gen(function* () {
    const [diffs, texts] = [yield* Diffs, new Map<string, string>()]
    const manifests = [...new Set(paths.flatMap((path) => foldersDownTo("", `/${folderOf(path)}`)))].map((folder) =>
      `${folder}/package.json`.replace(/^\/+/, "")
    )
    for (let round = 1; ; round++) {
      const unread = new Set<string>()
      const textOf = (path: string) => texts.get(path) ?? (unread.add(path) && "")
      const followed = Record.map(lists, (commands) => followCommands(commands, manifests, textOf))
      if (unread.size === 0 || round === mostRounds) return followed
      const found = yield* diffs.read(commit, [...unread])
      for (const path of unread) texts.set(path, found.get(path) ?? "")
    }
  })

/** For work that the forge's CI checks, what its steps run is part of what the check is. */
const ciFilesAt = (commit: string) =>
  Effect.gen(function* () {
    const named = yield* (yield* Git).filesNamed(commit, /\.ya?ml$/)
    const paths = named.map((entry) => entry.slice(entry.indexOf("\t") + 1)).filter(isCiFile)
    return [...(yield* (yield* Diffs).read(commit, paths)).values()]
  })

export interface Findings {
  readonly holds: ReadonlyArray<Hold>
  /** The tests, helpers and fixtures that the change adds or alters, and those of them that the base has. */
  readonly tests: { readonly all: ReadonlyArray<string>; readonly altered: ReadonlyArray<string> }
}

export const findHolds = (
  change: Changes & Pick<Preview, "to" | "head">,
  { setup, check }: Commands,
  isShipped = false
) =>
  Effect.gen(function* () {
    const [{ from, to, files }, diffs, config] = [change, yield* Diffs, yield* loadConfig]
    const parts = yield* Effect.promise(() => import("../../formats/settings-parts.ts"))
    const [paths, isProtected, isListedTest] = [
      pathsIn(files),
      yield* matcherFor(config.protect),
      yield* matcherFor(config.tests)
    ]
    const inCi = isShipped ? yield* ciFilesAt(from) : []
    const commands = [
      setup,
      check,
      ...inCi.flatMap((text) => parts.commandsUnder(text, /^(run|script|commands?)$/))
    ].filter((text) => text !== null)
    const { byHooks, byCheck } = yield* followIn(from, paths, { byHooks: yield* hookCommands, byCheck: commands })

    const rules = {
      hooks: [...parts.unconfinedParts, ...parts.scriptParts(byHooks)],
      check: check === null && !isShipped ? [] : parts.checkParts(byCheck)
    }
    const withParts = paths.filter((path) => !isFixture(path) && parts.hasPart([...rules.hooks, ...rules.check], path))
    const [before, after, { links, large }] = yield* Effect.all(
      [diffs.read(from, withParts), diffs.read(to, withParts), diffs.oddFiles(change)],
      { concurrency: 2 }
    )
    const changedIn = ({ files: scripts }: Followed, its: typeof rules.check) => {
      const named = new Set([...scripts].map((path) => path.toLowerCase()))
      const differs = (path: string) => parts.partDiffers(its, path, before.get(path) ?? "", after.get(path) ?? "")
      return paths.filter((path) => named.has(path.toLowerCase()) || differs(path))
    }

    const isTest = (path: string) => holdsTests(path) || isListedTest(path)
    const isOfTests = (path: string) => belongsToTests(path) || isListedTest(path)
    const deleted = files.flatMap(({ change: how, path, oldPath }) => {
      const gone = how === "removed" ? path : isTest(path) ? null : oldPath
      return gone !== null && isTest(gone) ? [gone] : []
    })
    const inBase = files.flatMap(({ change: how, path, oldPath }) => (how === "added" ? [] : [oldPath ?? path]))

    return {
      holds: holdsFrom({
        unconfined: [
          ...(yield* guardedFilesIn(paths)),
          ...paths.filter(isProtected),
          ...links.flatMap(({ path, target }) => (leadsOut(path, target) ? [path] : [])),
          ...changedIn(byHooks, rules.hooks)
        ],
        check: changedIn(byCheck, rules.check),
        testsDeleted: deleted,
        largeOrBinary: [
          ...large,
          ...files.flatMap(({ change: how, path, added }) => (how === "added" && added === null ? [path] : []))
        ]
      }),
      tests: {
        all: paths.filter(isOfTests),
        altered: inBase.filter((path) => isOfTests(path) && !deleted.includes(path))
      }
    } satisfies Findings
  })
