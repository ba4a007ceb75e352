/** Getting a session's work onto a remote. Git runs in the user's checkout, with their settings and credentials. */

import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { MergeConflict, PushRefused, RemoteFailed } from "../../../domain/errors/index.ts"
import { withoutCredentials } from "../../../domain/forge-address.ts"
import { shellWord } from "../../../domain/naming.ts"
import type { RemoteBranch } from "../../../domain/pull-request.ts"
import type { Checkout, Commit, Commitment, Preview } from "../../../services/index.ts"
import { onFile, readText } from "../../node/disk.ts"
import { isProgram } from "../../process/processes.ts"
import { commitOf, fields, git, gitResult } from "../command.ts"
import { makeLandingCommit } from "../merge.ts"
import { readLedger, writeLedger } from "../own-folder/ledger.ts"
import { ownFolderOf } from "../own-folder/places.ts"
import { listCommits } from "../provenance.ts"
import type { Repository } from "../repository.ts"
import { signHistory } from "../rewrite.ts"
import { settingsIn } from "../user-settings.ts"
import { hooksFolderOf } from "../users-hooks.ts"

/** A trace that the user has turned on would print the credentials. */
const untraced = { GIT_TRACE: "0", GIT_TRACE_CURL: "0", GIT_CURL_VERBOSE: undefined }

const lastWords = (output: string) => withoutCredentials(output).trim().slice(-1500)

export const fetchBranch = ({ root }: Repository, remote: string, branch: string) =>
  Effect.gen(function* () {
    const [ref, copy] = [`refs/heads/${branch}`, `refs/remotes/${remote}/${branch}`]
    const ask = (args: ReadonlyArray<string>) =>
      git(root, args, { env: untraced }).pipe(
        Effect.timeoutFail({ duration: "10 minutes", onTimeout: () => ({ detail: "it did not answer in time" }) }),
        // The cause is left out, as it may hold the credentials in the remote's address.
        Effect.mapError(({ detail }) => new RemoteFailed({ remote, detail: lastWords(detail) }))
      )
    const listed = fields(yield* ask(["ls-remote", "--", remote, ref]), "\n").map((line) => line.split("\t"))
    const [tip] = listed.find(([, name]) => name === ref) ?? []
    if (tip === undefined) return null
    if (tip === (yield* commitOf(root, copy))) return tip
    const only = ["--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"]
    yield* ask(["fetch", "--quiet", ...only, "--", remote, `+${ref}:${copy}`])
    return yield* commitOf(root, copy)
  })

export const lacking = ({ root }: Repository, tip: string, commits: ReadonlyArray<Commit>) =>
  Effect.map(
    listCommits(
      root,
      commits.map(({ id }) => id),
      [tip]
    ),
    (listed) => {
      const absent = new Set(listed.map(({ id }) => id))
      return commits.filter(({ id }) => absent.has(id))
    }
  )

export const commitsOn = (repository: Repository, checkout: Checkout, tip: string, kept: ReadonlyArray<string>) =>
  Effect.map(listCommits(repository.root, [tip], kept), (commits) => {
    const folder = ownFolderOf(repository, checkout.worktree)
    const own = new Set(folder && readLedger(folder).own)
    return commits.map(({ id, author, subject }) => ({ id, author, subject, isOwn: own.has(id) }))
  })

export const commitToPush = (
  repository: Repository,
  checkout: Checkout,
  preview: Preview,
  how: Commitment,
  published: string | null
) =>
  Effect.gen(function* () {
    const { root } = repository
    const { branch, head, onto, commits, conflicts } = preview
    const kept = [onto, ...(published === null ? [] : [published])]
    const wanted = new Set(commits.map(({ id }) => id))
    // Someone else's commits can't be made again, so the history that they stand on stays on the remote.
    const shared = published === null ? [] : yield* commitsOn(repository, checkout, published, [onto])
    const isShared = shared.some(({ id, isOwn }) => !isOwn && wanted.has(id))
    const hasMoreHistory = (yield* listCommits(root, [head], isShared ? kept : [onto])).some(
      ({ id }) => !wanted.has(id)
    )
    if (hasMoreHistory && conflicts.length > 0) return yield* new MergeConflict({ branch, paths: conflicts })
    const made = hasMoreHistory
      ? yield* makeLandingCommit(repository, checkout, preview, how)
      : (yield* settingsIn(root)).isOn("commit.gpgsign")
        ? yield* signHistory(root, yield* listCommits(root, [head], kept), head)
        : head

    // The copies go into the ledger before any remote has them, so a later push knows that it may replace them.
    const folder = ownFolderOf(repository, checkout.worktree)
    const own = folder && readLedger(folder).own
    if (folder && own && made !== head) {
      const copies = yield* listCommits(root, [made], [...kept, head])
      yield* writeLedger(folder, { own: [...new Set([...own, ...copies.map(({ id }) => id)])] })
    }
    return made
  })

type Target = Pick<RemoteBranch, "remote" | "branch">

/** Git's own words for a remote that is down or out of reach, which a hook or a rule's refusal doesn't have. */
const outOfReach =
  /^(fatal: unable to access .*(error: (5\d\d|429)|Could not resolve|Failed to connect|timed out)|ssh: (connect to host|Could not resolve)|error: RPC failed; (HTTP 5\d\d|curl))/m

const pushing = ({ root }: Repository, remote: string, args: ReadonlyArray<string>) =>
  gitResult(root, args, { env: untraced, config: ["advice.pushUpdateRejected=false"] }).pipe(
    Effect.flatMap(({ exitCode, stdout, stderr }) =>
      exitCode === 0 ? Effect.void : Effect.fail({ detail: stdout + stderr })
    ),
    Effect.mapError(({ detail }) => {
      const facts = { remote, detail: lastWords(detail) }
      return new PushRefused({ ...facts, ...(outOfReach.test(detail) && { cause: new RemoteFailed(facts) }) })
    })
  )

/** Git LFS's own hook only uploads, which takes the user's login and is done apart. */
const isOnlyLfs = (script: string) =>
  script.split("\n").every((line) => /^\s*(#|$|command -v git-lfs|git lfs pre-push)/.test(line))

export const prePushCommand = (
  repository: Repository,
  { remote, branch }: Target,
  commit: string,
  expected: string | null
) =>
  Effect.gen(function* () {
    const folder = yield* hooksFolderOf(repository)
    const file = join(folder, "pre-push")
    // husky has a file for every hook, which runs the user's own one folder up if that is there.
    const script = folder.endsWith(".husky/_") ? join(folder, "../pre-push") : file
    if (!isProgram(file) || isOnlyLfs((yield* onFile(script, () => readText(script))) ?? "")) return null
    const address = withoutCredentials(
      (yield* git(repository.root, ["remote", "get-url", "--push", "--", remote])).trim()
    )
    const line = [commit, commit, `refs/heads/${branch}`, expected ?? "0".repeat(commit.length)].join(" ")
    return `printf '%s\\n' ${shellWord(line)} | GIT_LFS_SKIP_PUSH=1 ${[file, remote, address].map(shellWord).join(" ")}`
  })

export const push = (repository: Repository, { remote, branch }: Target, commit: string, expected: string | null) =>
  Effect.gen(function* () {
    const [{ values }, ref] = [yield* settingsIn(repository.root), `refs/heads/${branch}`]
    const usesLfs =
      [...values.keys()].some((name) => name.startsWith("filter.lfs.")) &&
      fs.existsSync(join(repository.commonDir, "lfs/objects"))
    if (usesLfs) yield* pushing(repository, remote, ["lfs", "push", "--", remote, commit])
    const flags = ["--no-follow-tags", "--recurse-submodules=check", `--force-with-lease=${ref}:${expected ?? ""}`]
    yield* pushing(repository, remote, ["push", ...flags, "--", remote, `${commit}:${ref}`])
  })
