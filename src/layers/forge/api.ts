/** What GitHub's and Gitea's REST APIs have in common. */
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { ForgeFailed, ForgeLoginNeeded } from "../../domain/errors/index.ts"
import type { ForgeRepository } from "../../domain/forge-address.ts"
import { clip } from "../../domain/naming.ts"
import type { Check, Comment } from "../../domain/pull-request.ts"
import type { ForgeError, ForgePull } from "../../services/index.ts"

export interface Transport {
  /** Gives any HTTP answer. The path starts below the API's root. */
  readonly send: (
    method: string,
    path: string,
    json: string | undefined
  ) => Effect.Effect<{ readonly status: number; readonly text: string }, ForgeError | string>
  /** How to log in, as a sentence. */
  readonly login: string
}

export const Text = Schema.String
export const MaybeText = Schema.optional(Schema.NullOr(Text))
export const MaybeNumber = Schema.optional(Schema.NullOr(Schema.Number))
const User = Schema.optional(Schema.NullOr(Schema.Struct({ login: Text })))

const decodeRefusal = jsonDecoder(
  Schema.Struct({
    message: Text,
    errors: Schema.optional(Schema.NullOr(Schema.Array(Schema.Union(Text, Schema.Struct({ message: MaybeText })))))
  })
)

const reasonIn = (text: string) =>
  Either.match(decodeRefusal(text), {
    onLeft: () => [],
    onRight: ({ message, errors }) => [
      message,
      ...(errors ?? []).map((error) => (typeof error === "string" ? error : error.message))
    ]
  })

const mostPages = 100

export const apiOf = ({ url, owner, name }: ForgeRepository, { send, login }: Transport) => {
  const call = <A, I>(schema: Schema.Schema<A, I>, method: string, below: string, body?: object) => {
    const path = `repos/${encodeURIComponent(owner)}/${encodeURIComponent(name)}/${below}`
    const failed = (detail: string) => new ForgeFailed({ url, request: `${method} ${path.split("?")[0]}`, detail })
    return send(method, path, body && JSON.stringify(body)).pipe(
      Effect.timeoutFail({ duration: "1 minute", onTimeout: () => "there was no answer within a minute" }),
      Effect.mapError((error) => (typeof error === "string" ? failed(error) : error)),
      Effect.flatMap(({ status, text }): Effect.Effect<A, ForgeError> => {
        if (status < 300) {
          return Either.mapLeft(jsonDecoder(schema)(text), (detail) => failed(`its answer can't be read: ${detail}`))
        }
        const detail = clip([`HTTP ${status}`, ...reasonIn(text)].filter(Boolean).join(": "), 1000)
        return status === 401 ? new ForgeLoginNeeded({ url, detail, login }) : failed(detail)
      })
    )
  }

  /** A server may give smaller pages than it is asked for, so only an empty one ends a list. */
  const pages = <A, I, Item>(schema: Schema.Schema<A, I>, below: string, itemsOf: (page: A) => ReadonlyArray<Item>) =>
    Effect.gen(function* () {
      const all: Array<Item> = []
      for (let page = 1; page <= mostPages; page++) {
        const query = `${below.includes("?") ? "&" : "?"}per_page=100&limit=100&page=${page}`
        const items = itemsOf(yield* call(schema, "GET", below + query))
        if (items.length === 0) return all
        all.push(...items)
      }
      return yield* new ForgeFailed({ url, request: `GET ${below}`, detail: `it has over ${mostPages} pages` })
    })

  const list = <A, I>(item: Schema.Schema<A, I>, below: string) => pages(Schema.Array(item), below, (items) => items)

  const commits = ({ number }: ForgePull) =>
    Effect.map(list(Schema.Struct({ sha: Text }), `pulls/${number}/commits`), (all) => all.map(({ sha }) => sha))

  return { call, pages, list, commits }
}

export const Pull = Schema.Struct({
  number: Schema.Number,
  html_url: Text,
  state: Text,
  title: Text,
  body: MaybeText,
  draft: Schema.optional(Schema.Boolean),
  merged_at: MaybeText,
  merge_commit_sha: MaybeText,
  base: Schema.Struct({ ref: Text }),
  head: Schema.Struct({ ref: Text, sha: Text, repo: Schema.NullOr(Schema.Struct({ owner: User })) })
})

export const pullFrom = (pull: typeof Pull.Type): ForgePull => ({
  number: pull.number,
  url: pull.html_url,
  state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
  draft: pull.draft ?? false,
  title: pull.title,
  body: pull.body ?? "",
  base: pull.base.ref,
  head: pull.head.sha,
  // Until a pull request is merged, GitHub puts the commit of a trial merge in this field.
  mergeCommit: (pull.merged_at && pull.merge_commit_sha) || null
})

export const Remark = Schema.Struct({ id: Schema.Number, user: User, body: MaybeText, created_at: MaybeText })
export const Review = Schema.Struct({ ...Remark.fields, state: Text, submitted_at: MaybeText })

export const commentFrom = (kind: string, remark: typeof Remark.Type, more: Partial<Comment> = {}): Comment => ({
  id: `${kind}-${remark.id}`,
  author: remark.user?.login ?? "(deleted user)",
  at: remark.created_at ?? "",
  text: remark.body ?? "",
  verdict: null,
  path: null,
  line: null,
  ...more
})

const verdicts: Record<string, Comment["verdict"]> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changesRequested",
  REQUEST_CHANGES: "changesRequested"
}

export const isSubmitted = ({ state }: typeof Review.Type) => state !== "PENDING"

export const reviewFrom = (review: typeof Review.Type) =>
  commentFrom("review", review, { at: review.submitted_at ?? "", verdict: verdicts[review.state] ?? null })

/** A review that only carries comments on lines says nothing itself. */
export const inOrder = (comments: ReadonlyArray<Comment>) =>
  comments
    .filter(({ text, verdict }) => text.trim() !== "" || verdict !== null)
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))

const checkStates: Record<string, Check["state"]> = {
  success: "passed",
  pending: "pending",
  neutral: "skipped",
  skipped: "skipped",
  stale: "skipped"
}

/** An outcome that spex doesn't know never reads as a pass. */
export const checkState = (outcome: string) => checkStates[outcome] ?? "failed"

export const Status = Schema.Struct({ context: Text, description: MaybeText, target_url: MaybeText })

export const checkFrom = ({ context, description, target_url }: typeof Status.Type, outcome: string): Check => ({
  name: context,
  state: checkState(outcome),
  summary: description ?? "",
  url: target_url || null
})
