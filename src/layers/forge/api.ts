/** Asking GitHub's or Gitea's REST API: conditional requests, rate limits and pages. */
import { Clock, Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { ForgeFailed, ForgeLoginNeeded } from "../../domain/errors/index.ts"
import type { ForgeRepository } from "../../domain/forge-address.ts"
import { clip } from "../../domain/naming.ts"
import type { Issue } from "../../domain/pull-request.ts"
import type { ForgeError, ForgePull } from "../../services/index.ts"
import { ListedIssue, MaybeText, Text } from "./replies.ts"

export interface Reply {
  readonly status: number
  /** By their names in lower case. */
  readonly headers: Readonly<Partial<Record<string, string>>>
  readonly text: string
}

export interface Transport {
  /** Gives any HTTP answer. The path starts below the API's root. With an `etag`, the answer may be 304. */
  readonly send: (
    method: string,
    path: string,
    json: string | undefined,
    etag: string | undefined
  ) => Effect.Effect<Reply, ForgeError | string>
  /** How to log in, as a sentence. */
  readonly login: string
}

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

/** The last answer at each address that gave an ETag, the oldest first. GitHub doesn't count a 304 against its limit. */
const answers = new Map<string, Reply>()
const mostAnswers = 300

/** By forge, the time until which it has asked to be left alone. */
const limitedUntil = new Map<string, number>()

/** When a rate limit lifts, as GitHub documents it. Null for any other answer. */
const limitIn = ({ status, headers, text }: Reply, now: number) => {
  if (status !== 403 && status !== 429) return null
  if (Number(headers["retry-after"]) > 0) return now + Number(headers["retry-after"]) * 1000
  if (headers["x-ratelimit-remaining"] === "0")
    return Math.max(Number(headers["x-ratelimit-reset"]) * 1000 || 0, now + 60_000)
  return status === 429 || /rate limit/i.test(text) ? now + 60_000 : null
}

/** Only the path is followed, so a token goes to no other host. */
const movedTo = ({ status, headers: { location } }: Reply) =>
  [301, 307, 308].includes(status) ? /\/((?:repos|repositories)\/.*)/.exec(location ?? "")?.[1] : undefined

export const apiOf = ({ url, owner, name }: ForgeRepository, { send, login }: Transport) => {
  let requests = 0

  /** Gives the text of an answer that is a success. */
  const request = (method: string, path: string, body?: object) =>
    Effect.gen(function* () {
      const failed = (detail: string, more = {}) =>
        new ForgeFailed({ url, request: `${method} ${path.split("?")[0]}`, detail, ...more })
      const limited = (until: number) => {
        const at = new Date(until).toISOString()
        return failed(`its rate limit lasts until ${at}`, { limitedUntil: at })
      }
      const [now, key] = [yield* Clock.currentTimeMillis, `${url}/${path}`]
      if ((limitedUntil.get(url) ?? 0) > now) return yield* limited(limitedUntil.get(url) ?? 0)
      const known = method === "GET" ? answers.get(key) : undefined
      const ask = (to: string) =>
        Effect.suspend(() => {
          requests++
          return send(method, to, body && JSON.stringify(body), known?.headers.etag)
        }).pipe(
          Effect.timeoutFail({ duration: "1 minute", onTimeout: () => "there was no answer within a minute" }),
          Effect.mapError((error) => (typeof error === "string" ? failed(error) : error))
        )
      const first = yield* ask(path)
      const moved = movedTo(first)
      const reply = moved === undefined ? first : yield* ask(moved)
      const { status, text, headers } = reply
      if (status === 304 && known) return known.text
      if (status < 300) {
        answers.delete(key)
        if (method === "GET" && headers.etag && headers["content-type"]?.includes("json")) answers.set(key, reply)
        for (const oldest of [...answers.keys()].slice(0, -mostAnswers)) answers.delete(oldest)
        return text
      }
      const until = limitIn(reply, now)
      if (until !== null) return yield* limited(limitedUntil.set(url, until).get(url) ?? until)
      const detail = clip([`HTTP ${status}`, ...reasonIn(text)].filter(Boolean).join(": "), 1000)
      return yield* status === 401 ? new ForgeLoginNeeded({ url, detail, login }) : failed(detail, { status })
    })

  const read = <A, I>(schema: Schema.Schema<A, I>, method: string, path: string, body?: object) =>
    Effect.flatMap(request(method, path, body), (text) =>
      Either.mapLeft(
        jsonDecoder(schema)(text),
        (detail) =>
          new ForgeFailed({
            url,
            request: `${method} ${path.split("?")[0]}`,
            detail: `its answer can't be read: ${detail}`
          })
      )
    )
  const inRepository = (below: string) =>
    `repos/${encodeURIComponent(owner)}/${encodeURIComponent(name)}${below && `/${below}`}`
  const text = (method: string, below: string, body?: object) => request(method, inRepository(below), body)
  const call = <A, I>(schema: Schema.Schema<A, I>, method: string, below: string, body?: object) =>
    read(schema, method, inRepository(below), body)

  /** A server may give smaller pages than it is asked for, so a list ends at its `total`, or else at an empty page. */
  const pages = <A, I, Item>(
    schema: Schema.Schema<A, I>,
    below: string,
    partsOf: (page: A) => readonly [items: ReadonlyArray<Item>, total?: number | undefined]
  ) =>
    Effect.gen(function* () {
      const all: Array<Item> = []
      for (let page = 1; page <= mostPages; page++) {
        const query = `${below.includes("?") ? "&" : "?"}per_page=100&limit=100&page=${page}`
        const [items, total] = partsOf(yield* call(schema, "GET", below + query))
        if (all.push(...items) === total || items.length === 0) return all
      }
      return yield* new ForgeFailed({ url, request: `GET ${below}`, detail: `it has over ${mostPages} pages` })
    })

  const list = <A, I>(item: Schema.Schema<A, I>, below: string) => pages(Schema.Array(item), below, (items) => [items])

  const commits = ({ number }: ForgePull) =>
    Effect.map(list(Schema.Struct({ sha: Text }), `pulls/${number}/commits`), (all) => all.map(({ sha }) => sha))

  /** Gitea gives every issue for a label that it doesn't have, and GitHub counts pull requests among them. */
  const issues = (label: string, isTrusted: (issue: typeof ListedIssue.Type) => boolean) =>
    Effect.map(list(ListedIssue, `issues?state=open&labels=${encodeURIComponent(label)}`), (all) =>
      all
        .filter((one) => !one.pull_request && one.labels.some((its) => its.name.toLowerCase() === label.toLowerCase()))
        .map(
          (one): Issue => ({
            number: one.number,
            url: one.html_url,
            title: one.title,
            body: one.body ?? "",
            isTrusted: isTrusted(one)
          })
        )
        .sort((a, b) => a.number - b.number)
    )

  return { read, text, call, pages, list, commits, issues, requestsMade: () => requests }
}

export type Api = ReturnType<typeof apiOf>

/** For a part that the login may not read, or that is gone, as an old log is. */
export const unlessRefused =
  <B>(otherwise: B) =>
  <A>(asked: Effect.Effect<A, ForgeError>): Effect.Effect<A | B, ForgeError> =>
    Effect.catchTag(asked, "ForgeFailed", (error) =>
      [403, 404, 410].includes(error.status ?? 0) ? Effect.succeed(otherwise) : error
    )
