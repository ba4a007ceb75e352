/** Making the commit that gives a target what a preview showed. */

import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { GitFailed, MessageRejected, NoMergeTarget } from "../../domain/errors/index.ts"
import { shellWord } from "../../domain/naming.ts"
import type { Checkout, Commitment, Preview } from "../../services/index.ts"
import { onFile, withOpen } from "../node/disk.ts"
import { forgeTokens, neutralEnvironment } from "../node/environment.ts"
import { run } from "../node/run.ts"
import { commitOf, countCommits, git, gitLine } from "./command.ts"
import { readLedger, writeLedger } from "./own-folder/ledger.ts"
import { ownFolderOf } from "./own-folder/places.ts"
import { mergeTrees, parentFlags, scratchCommit } from "./preview.ts"
import { listCommits } from "./provenance.ts"
import { type Repository, scratchFolder } from "./repository.ts"
import { replay, signHistory } from "./rewrite.ts"
import { settingsIn } from "./user-settings.ts"
import { confinedHook, runHook } from "./users-hooks.ts"

/** Runs the user's own copy of the `commit-msg` hook, in their checkout. Gives the message as the hook left it. */
const approved = (repository: Repository, message: string, { confineHook }: Commitment) =>
  Effect.gen(function* () {
    const folder = yield* scratchFolder(repository)
    const file = join(folder, "COMMIT_EDITMSG")
    const hook = ["git", "-C", repository.root, "hook", "run", "--ignore-missing", "commit-msg", "--", file]
    yield* onFile(file, () => fs.writeFileSync(file, message))
    const confined = yield* confinedHook(repository, "commit-msg", folder, confineHook)
    const env = neutralEnvironment({ ...forgeTokens(), GIT_EDITOR: ":" })
    const { exitCode, output } = yield* confined
      ? runHook(repository, hook.map(shellWord).join(" "), confined.sandbox)
      : Effect.mapBoth(run(hook, { cwd: repository.root, env }), {
          onSuccess: ({ exitCode, stdout, stderr }) => ({ exitCode, output: stdout + stderr }),
          onFailure: (error) => new GitFailed({ command: "hook", detail: error.message })
        })
    if (exitCode !== 0) return yield* new MessageRejected({ output: output.trim().slice(-2000) })
    // A confined hook could have left a link to a file that it can't read itself.
    const flags = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK
    return yield* onFile(file, () => withOpen(file, flags, (fd) => fs.readFileSync(fd, "utf8")))
  }).pipe(Effect.scoped)

const commitTree = (
  repository: Repository,
  tree: string,
  parents: ReadonlyArray<string>,
  wordings: ReadonlyArray<string>,
  how: Commitment
) =>
  Effect.gen(function* () {
    const { root } = repository
    const input = yield* Effect.firstSuccessOf(wordings.map((one) => approved(repository, one, how)))
    const sign = (yield* settingsIn(root)).isOn("commit.gpgsign") ? "-S" : "--no-gpg-sign"
    return (yield* git(root, ["commit-tree", sign, ...parentFlags(parents), tree], { input })).trim()
  })

const squash = (repository: Repository, onto: string, tree: string, how: Commitment) =>
  Effect.flatMap(gitLine(repository.root, ["rev-parse", `${onto}^{tree}`]), (unchanged) =>
    tree === unchanged ? Effect.succeed(onto) : commitTree(repository, tree, [onto], how.squashMessages, how)
  )

/** A revert is a merge that starts from the change's end, and brings in its start. */
export const makeRevertCommit = (repository: Repository, branch: string, from: string, to: string, how: Commitment) =>
  Effect.gen(function* () {
    const { root } = repository
    const onto = (yield* commitOf(root, `refs/heads/${branch}`)) ?? (yield* new NoMergeTarget({ branch }))
    const start = [yield* scratchCommit(root, to, [])]
    const { tree, conflicts } = yield* mergeTrees(
      root,
      yield* scratchCommit(root, onto, start),
      yield* scratchCommit(root, from, start)
    )
    return { onto, conflicts, commit: conflicts.length > 0 ? onto : yield* squash(repository, onto, tree, how) }
  })

const build = (repository: Repository, preview: Preview, how: Commitment) =>
  Effect.gen(function* () {
    const { root } = repository
    const { head, onto, to: tree, commits } = preview
    if (commits.length === 0) return onto
    const sign = (yield* settingsIn(root)).isOn("commit.gpgsign")
    const squashed = squash(repository, onto, tree, how)
    if (how.squash) return yield* squashed

    const history = yield* listCommits(root, [head], [onto])
    if (history.length > commits.length) {
      const landing = new Set(commits.map(({ id }) => id))
      const own = history.filter(({ id }) => landing.has(id))
      return (how.mustCommit ? null : yield* replay(root, own, preview, sign)) ?? (yield* squashed)
    }
    const tip = sign ? yield* signHistory(root, history, head) : head
    const isFastForward = !how.mustCommit && (yield* countCommits(root, onto, [head])) === 0
    return isFastForward ? tip : yield* commitTree(repository, tree, [onto, tip], how.mergeMessages, how)
  })

/**
 * A commit that spex makes from a session's own commits counts as the session's own too, in case the session later
 * merges the base.
 */
export const makeLandingCommit = (repository: Repository, checkout: Checkout, preview: Preview, how: Commitment) =>
  Effect.tap(build(repository, preview, how), (commit) =>
    Effect.gen(function* () {
      const { head, onto, commits, inherited } = preview
      const folder = ownFolderOf(repository, checkout.worktree)
      const own = folder && readLedger(folder).own
      if (!folder || !own || commit === head || commits.some(({ id }) => id === inherited[0]?.id)) return
      const made = yield* listCommits(repository.root, [commit], [onto, head])
      yield* writeLedger(folder, { own: [...(readLedger(folder).own ?? []), ...made.map(({ id }) => id)] })
    })
  )
