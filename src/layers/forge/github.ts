/** GitHub, through the user's own `gh`, which keeps the login to itself. */
import { Effect, Schema } from "effect"
import { CommandMissing, ForgeLoginNeeded } from "../../domain/errors/index.ts"
import type { ForgeRepository } from "../../domain/forge-address.ts"
import type { PullRequests } from "../../services/index.ts"
import { forgeTokens, neutralEnvironment } from "../node/environment.ts"
import { run } from "../node/run.ts"
import { findOnPath } from "../process/processes.ts"
import { apiOf, type Transport } from "./api.ts"
import { checksThrough } from "./github-checks.ts"
import { mergingThrough } from "./github-merge.ts"
import {
  commentFrom,
  inOrder,
  isSubmitted,
  MaybeNumber,
  Pull,
  pullFrom,
  Remark,
  Review,
  reviewFrom,
  Text
} from "./replies.ts"

/** The user's own values for these variables would colour the JSON, or add a trace of each request to an error. */
const plainOutput = { GH_DEBUG: "", DEBUG: "", GH_FORCE_TTY: "", CLICOLOR_FORCE: "0", GH_NO_UPDATE_NOTIFIER: "1" }

const needsLogin = 4
const allowColours = "--allow-escape-sequences"

/** A later version has no `merge_commit_sha`. */
const apiVersion = "2022-11-28"

/** Those who can write to a repository, or belong to its organisation. */
const insiders = ["OWNER", "MEMBER", "COLLABORATOR"]

const throughGh = (gh: string, url: string): Transport => {
  const host = url.replace(/^\w+:\/\/|\/.*$/g, "")
  const login = `Run "gh auth login --hostname ${host}"`
  return {
    login,
    send: (method, path, json, etag) =>
      Effect.gen(function* () {
        const asked = [`X-GitHub-Api-Version: ${apiVersion}`, ...(etag ? [`If-None-Match: ${etag}`] : [])]
        const argv = [
          ...[gh, "api", "--hostname", host, "--include", "--method", method, path],
          ...asked.flatMap((header) => ["--header", header]),
          ...(json === undefined ? [] : ["--input", "-"])
        ]
        const env = neutralEnvironment({ ...forgeTokens(), ...plainOutput })
        const attempt = (flags: ReadonlyArray<string>) =>
          Effect.mapError(run([...argv, ...flags], { cwd: "/", env, input: json ?? "" }), ({ message }) => message)
        // A log has colour codes, which a newer gh prints only with a flag that an older one refuses.
        const first = yield* attempt([])
        const { exitCode, stdout, stderr } = first.stderr.includes(allowColours)
          ? yield* attempt([allowColours])
          : first
        if (exitCode === needsLogin) return yield* new ForgeLoginNeeded({ url, detail: "gh has no login", login })
        const [, status, head = "", text = ""] = /^HTTP\/\S+ (\d+)(.*?)\r?\n\r?\n(.*)$/s.exec(stdout) ?? []
        const headers = [...head.matchAll(/^([\w-]+): *(.*)$/gm)].map(([, name = "", value]) => [
          name.toLowerCase(),
          value
        ])
        if (status === undefined) return yield* Effect.fail(stderr.trim())
        return { status: Number(status), headers: Object.fromEntries(headers), text }
      })
  }
}

const LineComment = Schema.Struct({ ...Remark.fields, path: Text, line: MaybeNumber, original_line: MaybeNumber })

export const gitHub = (repository: ForgeRepository) =>
  Effect.gen(function* () {
    const gh = findOnPath("gh") ?? (yield* new CommandMissing({ command: "gh" }))
    const api = apiOf(repository, throughGh(gh, repository.url))
    const [{ call, list, commits, requestsMade }, checks] = [api, checksThrough(api)]
    const pull = (method: string, path: string, body?: object) => Effect.map(call(Pull, method, path, body), pullFrom)

    return {
      ...{ checks, requestsMade, ...mergingThrough(api, repository) },
      issues: (label) => api.issues(label, ({ author_association: role }) => insiders.includes(role ?? "")),
      findOpen: ({ owner, branch }) =>
        Effect.map(
          call(Schema.Array(Pull), "GET", `pulls?state=open&head=${encodeURIComponent(`${owner}:${branch}`)}`),
          (found) => found.filter(({ head }) => head.ref === branch).map(pullFrom)[0] ?? null
        ),
      open: ({ owner, name, branch }, text, draft) => {
        // The owner alone doesn't tell a fork from a repository of the same organisation.
        const fork = owner === repository.owner && name !== repository.name && { head_repo: `${owner}/${name}` }
        return pull("POST", "pulls", { ...text, head: `${owner}:${branch}`, ...fork, draft })
      },
      update: ({ number }, changes) => pull("PATCH", `pulls/${number}`, changes),
      read: (number) => pull("GET", `pulls/${number}`),
      commits,
      feedback: ({ number, head }) =>
        Effect.gen(function* () {
          const [runs, remarks, reviews, onLines] = yield* Effect.all(
            [
              checks(head, false),
              list(Remark, `issues/${number}/comments`),
              list(Review, `pulls/${number}/reviews`),
              list(LineComment, `pulls/${number}/comments`)
            ],
            { concurrency: "unbounded" }
          )
          return {
            checks: runs,
            comments: inOrder([
              ...remarks.map((remark) => commentFrom("comment", remark)),
              ...reviews.filter(isSubmitted).map(reviewFrom),
              ...onLines.map((one) =>
                commentFrom("line", one, { path: one.path, line: one.line ?? one.original_line ?? null })
              )
            ])
          }
        })
    } satisfies PullRequests
  })
