/** Gitea and Forgejo, through the API that they share. */
import { Effect, Schema } from "effect"
import { ForgeLoginNeeded } from "../../domain/errors/index.ts"
import type { ForgeRepository } from "../../domain/forge-address.ts"
import type { ForgePull, PullRequests } from "../../services/index.ts"
import { git } from "../git/command.ts"
import { detailOf } from "../node/disk.ts"
import {
  apiOf,
  checkFrom,
  commentFrom,
  inOrder,
  isSubmitted,
  MaybeNumber,
  Pull,
  pullFrom,
  Remark,
  Review,
  reviewFrom,
  Status,
  Text,
  type Transport
} from "./api.ts"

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
    const send: Transport["send"] = (method, path, json) =>
      Effect.tryPromise({
        try: async (signal) => {
          const headers = { authorization, "content-type": "application/json" }
          // A redirect would turn a POST into a GET.
          const request = { method, headers, body: json ?? null, signal, redirect: "manual" } as const
          const response = await fetch(`${repository.url}/api/v1/${path}`, request)
          const text = await response.text()
          // Gitea quotes a token that it doesn't know.
          return {
            status: response.status,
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
  draft: pull.draft || draftMark.test(pull.title)
})

const marked = (title: string, draft: boolean) => (draft ? `WIP: ${title}` : title)

const Statuses = Schema.Struct({
  statuses: Schema.NullOr(Schema.Array(Schema.Struct({ ...Status.fields, status: Text })))
})

const LineComment = Schema.Struct({
  ...Remark.fields,
  path: Text,
  position: MaybeNumber,
  original_position: MaybeNumber
})

export const gitea = (root: string, repository: ForgeRepository) =>
  Effect.map(overHttp(root, repository), (transport): PullRequests => {
    const { call, pages, list, commits } = apiOf(repository, transport)
    const pull = (method: string, path: string, body?: object) =>
      Effect.map(call(Pull, method, path, body), (one) => withoutMark(pullFrom(one)))

    return {
      findOpen: ({ owner, branch }) =>
        Effect.map(list(Pull, "pulls?state=open"), (all) => {
          const found = all.find(
            ({ head }) => head.ref === branch && head.repo?.owner?.login.toLowerCase() === owner.toLowerCase()
          )
          return found === undefined ? null : withoutMark(pullFrom(found))
        }),
      open: ({ owner, branch }, text, draft) => {
        const head = owner === repository.owner ? branch : `${owner}:${branch}`
        return pull("POST", "pulls", { ...text, title: marked(text.title, draft), head })
      },
      update: ({ number, draft }, { title, ...changes }) =>
        pull("PATCH", `pulls/${number}`, { ...changes, title: title && marked(title, draft) }),
      read: (number) => pull("GET", `pulls/${number}`),
      commits,
      feedback: ({ number, head }) =>
        Effect.gen(function* () {
          const [statuses, remarks, all] = yield* Effect.all(
            [
              pages(Statuses, `commits/${head}/status`, (page) => page.statuses ?? []),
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
            checks: statuses.map((status) => checkFrom(status, status.status)),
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
