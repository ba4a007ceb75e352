/** Gitea and Forgejo, through the API that they share. */
import { Effect, Schema } from "effect"
import { ForgeLoginNeeded } from "../../domain/errors/index.ts"
import type { ForgeRepository } from "../../domain/forge-address.ts"
import type { Check, MergeAnswer } from "../../domain/pull-request.ts"
import type { ForgePull, PullRequests } from "../../services/index.ts"
import { git } from "../git/command.ts"
import { detailOf } from "../node/disk.ts"
import { apiOf, type Transport, unlessRefused } from "./api.ts"
import {
  checkFrom,
  commentFrom,
  endOfLog,
  inOrder,
  isSubmitted,
  MaybeNumber,
  MaybeText,
  Pull,
  pullFrom,
  Remark,
  Review,
  reviewFrom,
  Status,
  Text
} from "./replies.ts"

const login = "Put an access token with the repository and issue scopes in GITEA_TOKEN, or in git's credential helper"

/**
 * The login that git's credential helper has. Prompts are switched off, or git would ask for a password that it doesn't
 * have.
 */
const storedCredentials = (root: string, { url, owner, name }: ForgeRepository) =>
  git(root, ["credential", "fill"], { input: `url=${url}/${owner}/${name}.git\n\n`, env: { GIT_ASKPASS: "" } }).pipe(
    Effect.map((out) => ["username", "password"].map((key) => new RegExp(`^${key}=(.*)$`, "m").exec(out)?.[1] ?? "")),
    Effect.mapError((cause) => new ForgeLoginNeeded({ url, detail: "spex found no token", login, cause }))
  )

const overHttp = (root: string, repository: ForgeRepository) =>
  Effect.gen(function* () {
    const token = (process.env.GITEA_TOKEN || process.env.FORGEJO_TOKEN)?.trim()
    const [user, secret = ""] = token ? ["token", token] : yield* storedCredentials(root, repository)
    // Gitea takes a token as any user's password. Once encoded, a token can't make a bad header, which an error would
    // quote.
    const authorization = `Basic ${Buffer.from(`${user}:${secret}`).toString("base64")}`
    const send: Transport["send"] = (method, path, json, etag) =>
      Effect.tryPromise({
        try: async (signal) => {
          const headers = { authorization, "content-type": "application/json", ...(etag && { "if-none-match": etag }) }
          // A redirect would turn a POST into a GET.
          const request = { method, headers, body: json ?? null, signal, redirect: "manual" } as const
          const response = await fetch(`${repository.url}/api/v1/${path}`, request)
          const text = await response.text()
          // Gitea quotes a token that it doesn't know.
          return {
            status: response.status,
            headers: Object.fromEntries(response.headers),
            text: response.ok || secret === "" ? text : text.replaceAll(secret, "(hidden)")
          }
        },
        catch: (error) => detailOf(error instanceof Error ? (error.cause ?? error) : error)
      })
    return { send, login }
  })

/** A draft is a pull request whose title starts with one of these. */
const draftMark = /^(WIP:|\[WIP\]) */i

const withoutMark = (pull: ForgePull): ForgePull => ({
  ...pull,
  title: pull.title.replace(draftMark, ""),
  // Gitea says the same of a pull request that it has yet to look at, and of a draft.
  hasConflicts: pull.hasConflicts && !draftMark.test(pull.title),
  draft: pull.draft || draftMark.test(pull.title)
})

const marked = (title: string, draft: boolean) => (draft ? `WIP: ${title}` : title)

const Statuses = Schema.Struct({
  statuses: Schema.NullOr(Schema.Array(Schema.Struct({ ...Status.fields, status: Text })))
})

const Jobs = Schema.Struct({ jobs: Schema.Array(Schema.Struct({ id: Schema.Number, html_url: Text })) })
const Settings = Schema.Struct({ default_merge_style: MaybeText })

/** Gitea gives each of these as HTTP 405, and only its words tell them apart. */
const refusals: ReadonlyArray<readonly [RegExp, MergeAnswer]> = [
  [/try again later/i, { kind: "later" }],
  [/approvals|requested changes|review requests/i, { kind: "needs", what: "review", isArmed: false }],
  [/status checks/i, { kind: "needs", what: "checks", isArmed: false }],
  [/behind the base|conflict/i, { kind: "outdated" }]
]

const LineComment = Schema.Struct({
  ...Remark.fields,
  path: Text,
  position: MaybeNumber,
  original_position: MaybeNumber
})

export const gitea = (root: string, repository: ForgeRepository) =>
  Effect.map(overHttp(root, repository), (transport): PullRequests => {
    const { call, text, pages, list, commits, issues, requestsMade } = apiOf(repository, transport)
    const pull = (method: string, path: string, body?: object) =>
      Effect.map(call(Pull, method, path, body), (one) => withoutMark(pullFrom(one)))

    /** Only a job of Gitea's own Actions has a log here. Its status names its page. */
    const withLogs = (all: ReadonlyArray<Check>) =>
      Effect.gen(function* () {
        const isJob = ({ state, url }: Check) => state === "failed" && url?.includes("/actions/runs/")
        if (!all.some(isJob)) return all
        const { jobs } = yield* call(Jobs, "GET", "actions/jobs?status=failure&limit=50").pipe(
          unlessRefused({ jobs: [] })
        )
        return yield* Effect.forEach(all, (check) => {
          const job = isJob(check) && jobs.find(({ html_url }) => html_url.endsWith(check.url ?? ""))
          if (!job) return Effect.succeed(check)
          return Effect.map(text("GET", `actions/jobs/${job.id}/logs`).pipe(unlessRefused("")), (log) => ({
            ...check,
            details: endOfLog(log)
          }))
        })
      })

    // The status's `total_count` is that of the page, and so a page is known to be the last only if it is a first of one.
    const checks = (commit: string, inDetail: boolean) =>
      pages(Statuses, `commits/${commit}/status`, ({ statuses }) => [statuses ?? [], 1]).pipe(
        Effect.map((all) => all.map((status) => checkFrom(status, status.status))),
        Effect.flatMap((all) => (inDetail ? withLogs(all) : Effect.succeed(all)))
      )

    return {
      ...{ checks, requestsMade },

      issues: (label) =>
        Effect.flatMap(call(Schema.Array(Schema.Struct({ login: Text })), "GET", "assignees"), (writers) =>
          issues(label, ({ user }) => writers.some(({ login: name }) => name === user?.login))
        ),

      // Gitea's auto-merge takes whatever the branch has by then, so it is not used.
      merge: ({ number, head }) =>
        Effect.gen(function* () {
          const style = (yield* call(Settings, "GET", "")).default_merge_style || "merge"
          yield* text("POST", `pulls/${number}/merge`, { Do: style, head_commit_id: head })
          return { kind: "merged" } as const
        }).pipe(
          Effect.catchTag("ForgeFailed", (error) => {
            if (error.status !== 405 && error.status !== 409) return error
            const [, answer] = refusals.find(([words]) => words.test(error.detail)) ?? []
            return Effect.succeed<MergeAnswer>(answer ?? { kind: "refused", detail: error.detail })
          })
        ),
      disarm: () => Effect.void,

      findOpen: ({ owner, branch }) =>
        Effect.map(list(Pull, "pulls?state=open"), (all) => {
          const found = all.find(
            ({ head }) => head.ref === branch && head.repo?.owner?.login.toLowerCase() === owner.toLowerCase()
          )
          return found === undefined ? null : withoutMark(pullFrom(found))
        }),
      open: ({ owner, branch }, words, draft) => {
        const head = owner === repository.owner ? branch : `${owner}:${branch}`
        return pull("POST", "pulls", { ...words, title: marked(words.title, draft), head })
      },
      update: ({ number, draft }, { title, ...changes }) =>
        pull("PATCH", `pulls/${number}`, { ...changes, title: title && marked(title, draft) }),
      read: (number) => pull("GET", `pulls/${number}`),
      commits,
      feedback: ({ number, head }) =>
        Effect.gen(function* () {
          const [statuses, remarks, all] = yield* Effect.all(
            [
              checks(head, false),
              // Neither kind of comment comes in pages.
              call(Schema.Array(Remark), "GET", `issues/${number}/comments`),
              list(Schema.Struct({ ...Review.fields, comments_count: Schema.Number }), `pulls/${number}/reviews`)
            ],
            { concurrency: "unbounded" }
          )
          const reviews = all.filter(isSubmitted)
          const onLines = yield* Effect.forEach(
            reviews.filter((review) => review.comments_count > 0),
            ({ id }) => call(Schema.Array(LineComment), "GET", `pulls/${number}/reviews/${id}/comments`),
            { concurrency: 4 }
          )
          return {
            checks: statuses,
            comments: inOrder([
              ...remarks.map((remark) => commentFrom("comment", remark)),
              ...reviews.map(reviewFrom),
              ...onLines
                .flat()
                .map((one) =>
                  commentFrom("line", one, { path: one.path, line: one.position || one.original_position || null })
                )
            ])
          }
        })
    }
  })
