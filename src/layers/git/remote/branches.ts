/** How the user's branches relate to those of their remotes, as of the last fetch. */
import * as fs from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { BranchRefused } from "../../../domain/errors/index.ts"
import type { RemoteBranch } from "../../../domain/pull-request.ts"
import { onFile, readText } from "../../node/disk.ts"
import { baseRefs, commitsOf, countCommits, fields, git, gitLine } from "../command.ts"
import type { Repository } from "../repository.ts"

/** This check starts no process, so a repository with no remote pays nothing for what only remotes need. */
const hasFetched = ({ commonDir }: Repository) =>
  onFile(
    commonDir,
    () =>
      fs.existsSync(join(commonDir, "refs/remotes")) ||
      (readText(join(commonDir, "packed-refs"))?.includes(" refs/remotes/") ?? false)
  )

const on = (remote: string, branch: string): RemoteBranch => ({ remote, branch, name: `${remote}/${branch}` })

/** `resolved` is the remote that `gh` opens pull requests on. After `gh repo clone` of a fork, it is not `origin`. */
export const readRemotes = ({ root }: Repository) =>
  Effect.map(gitLine(root, ["config", "-z", "--get-regexp", String.raw`^remote\.`]), (out) => {
    const settings = fields(out ?? "").map((entry) => /^remote\.(?:(.*)\.)?([^.\n]+)(?:\n(.*))?$/.exec(entry) ?? [])
    const lastWith = (key: string) => settings.findLast(([, , its]) => its === key)
    return {
      remotes: [...new Set(settings.flatMap(([, name, key]) => (name && key === "url" ? [name] : [])))].sort(),
      resolved: settings.find(([, , key, value]) => key === "gh-resolved" && value === "base")?.[1] ?? null,
      pushDefault: lastWith("pushdefault")?.[3] || null
    }
  })

/** Every branch and every session's ref, with two processes however many there are. */
export const readBranches = (repository: Repository, remoteSettings = readRemotes(repository)) =>
  Effect.gen(function* () {
    const format = "--format=%(refname) %(objectname) %(upstream:remotename) %(upstream:remoteref)"
    const [listed, { remotes, resolved }] = yield* Effect.all(
      [git(repository.root, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/spex"]), remoteSettings],
      { concurrency: 2 }
    )

    const refs = new Map(
      fields(listed, "\n").map((line) => {
        const [ref = "", commit = "", remote = "", merge = ""] = line.split(" ")
        return [ref, { commit, remote, merge }]
      })
    )
    const trackedBy = (base: string) => {
      const local = refs.get(`refs/heads/${base}`)
      if (local !== undefined && remotes.includes(local.remote) && local.merge.startsWith("refs/heads/")) {
        return on(local.remote, local.merge.slice("refs/heads/".length))
      }
      const owner = local === undefined ? remotes.findLast((remote) => base.startsWith(`${remote}/`)) : undefined
      if (owner !== undefined) return on(owner, base.slice(owner.length + 1))
      const usual = remotes.length === 1 ? remotes[0] : remotes.find((remote) => remote === "origin")
      return usual === undefined ? null : on(usual, base)
    }
    const upstreamOf = (base: string) => {
      const tracked = trackedBy(base)
      const isOnFork =
        tracked?.remote === "origin" && resolved !== null && refs.has(`refs/remotes/${resolved}/${tracked.branch}`)
      return isOnFork ? on(resolved, tracked.branch) : tracked
    }
    return { remotes, names: [...refs.keys()], upstreamOf, tipOf: (ref: string) => refs.get(ref)?.commit ?? null }
  })

/** The same for a caller that looks only at what has been fetched, which saves a process if nothing has. */
export const readFetchedBranches = (repository: Repository) =>
  Effect.flatMap(hasFetched(repository), (isFetched) =>
    readBranches(repository, isFetched ? undefined : Effect.succeed({ remotes: [], resolved: null, pushDefault: null }))
  )

export type Branches = Effect.Effect.Success<ReturnType<typeof readBranches>>

export const behind = (repository: Repository, base: string) =>
  Effect.gen(function* () {
    if (!(yield* hasFetched(repository))) return null
    const { upstreamOf, tipOf } = yield* readBranches(repository)
    const upstream = upstreamOf(base)?.name
    const [ours, theirs] = [tipOf(`refs/heads/${base}`), tipOf(`refs/remotes/${upstream}`)]
    if (upstream === undefined || ours === null || theirs === null) return null
    const commits = yield* countCommits(repository.root, theirs, [ours])
    return commits === 0 ? null : { upstream, commits }
  })

export const holds = ({ root }: Repository, tip: string, commit: string) =>
  Effect.gen(function* () {
    const [wanted = null, ...tips] = yield* commitsOf(root, [commit, ...baseRefs(tip), tip])
    const found = tips.find((one) => one !== null) ?? null
    return wanted !== null && found !== null && (yield* countCommits(root, wanted, [found])) === 0
  })

/** Git keeps a branch as a file, so `a` rules out `a/b`, and on some file systems `A` too. */
const clash = (a: string, b: string) => {
  const [one, other] = [`${a.toLowerCase()}/`, `${b.toLowerCase()}/`]
  return one.startsWith(other) || other.startsWith(one)
}

const mostBytes = 200

export const requireNewBranch = (repository: Repository, branch: string) =>
  Effect.gen(function* () {
    const refuse = (problem: string) => new BranchRefused({ branch: branch.slice(0, mostBytes), problem })
    if (Buffer.byteLength(branch) > mostBytes) return yield* refuse(`it is over the limit of ${mostBytes} bytes`)
    const isValid =
      !/^(-|refs\/|(HEAD|@)$)|\0/.test(branch) &&
      (yield* gitLine(repository.root, ["check-ref-format", `refs/heads/${branch}`])) !== null
    if (!isValid) return yield* refuse("git does not take that as a branch's name")
    const { remotes, names } = yield* readBranches(repository)
    const remote = remotes.find((name) => clash(name, branch))
    if (remote !== undefined) return yield* refuse(`it would be taken for a branch of the remote ${remote}`)
    const wanted = [`refs/heads/${branch}`, ...remotes.map((name) => `refs/remotes/${name}/${branch}`)]
    const taken = names.find((name) => wanted.some((one) => clash(name, one)))
    if (taken !== undefined) yield* refuse(`there is already a branch ${taken.replace(/^refs\/\w+\//, "")}`)
  })
