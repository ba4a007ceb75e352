import { HttpRouter, HttpServerRequest, HttpServerResponse } from "@effect/platform"
import { Effect, Either, Stream } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import type { SessionId } from "../domain/ids.ts"
import { limits } from "../domain/limits.ts"
import type { Services } from "../live.ts"
import { ImportRequest, importTasks } from "../programs/backlog/import.ts"
import { readPullRequest } from "../programs/landing/feedback.ts"
import { revert } from "../programs/landing/revert.ts"
import { closedIds } from "../programs/observe/closed.ts"
import { findOpenOrClosedId, listSessions, showSession } from "../programs/observe/sessions.ts"
import { reportSince } from "../programs/schedule/report.ts"
import { Processes, SessionStore } from "../services/index.ts"
import { observeBoard } from "./board.ts"
import { closedInFull, searchClosed } from "./closed.ts"
import { type CommandName, commandNames, programFor } from "./commands.ts"
import { bodyOf, bodyText, malformed, notFound, Refusal } from "./guards.ts"
import { statusOf } from "./problem.ts"
import { conversationOf, launchOptions, requestsShown, reviewOf, specText, trainOf } from "./reads.ts"
import { upload } from "./uploads.ts"
import { makeWorkspaces, type Workspace } from "./workspaces.ts"

type Query = Readonly<Partial<Record<string, string>>>

const parameter = Effect.map(HttpRouter.params, ({ id }) => id ?? "")

const query = Effect.map(
  HttpServerRequest.HttpServerRequest,
  ({ url }): Query => Object.fromEntries(new URL(url, "http://localhost").searchParams)
)

const jobId = /^[\w-]{8,64}$/
const badJobId = new Refusal({
  tag: "BadRequest",
  message: "An Idempotency-Key is 8 to 64 letters, digits and dashes."
})

const route = <E, R>(method: "GET" | "POST", path: HttpRouter.PathInput, json: Effect.Effect<unknown, E, R>) =>
  HttpRouter.makeRoute(
    method,
    path,
    Effect.map(json, (value) => HttpServerResponse.unsafeJson(value))
  )

/** The commands that name no session. Every other one is at its own name, under a session. */
const projectCommands: Partial<Record<CommandName, HttpRouter.PathInput>> = {
  launch: "/api/sessions",
  resumeAll: "/api/resume",
  retryAll: "/api/retry",
  import: "/api/import",
  closeLanded: "/api/closeLanded",
  mend: "/api/mend"
}

export const makeApi = Effect.gen(function* () {
  const workspaces = yield* makeWorkspaces
  const [boards, { newId }] = yield* Effect.all([observeBoard(workspaces), Processes])

  const chosen = Effect.flatMap(query, ({ repository }) => workspaces.byKey(repository))

  /** A whole id is found in any repository, and any other selector in the chosen one. */
  const holderOf = <E>(ids: Effect.Effect<ReadonlyArray<SessionId>, E, Services>) =>
    Effect.gen(function* () {
      const selector = yield* parameter
      const holds = Effect.map(ids, (all) => all.includes(selector))
      return { selector, workspace: (yield* workspaces.find(({ run }) => run(holds))) ?? (yield* chosen) }
    })

  const session = Effect.gen(function* () {
    const { workspace, selector } = yield* holderOf(
      Effect.zipWith(
        Effect.flatMap(SessionStore, ({ ids }) => ids),
        closedIds,
        (a, b) => [...a, ...b]
      )
    )
    return { workspace, id: yield* workspace.run(findOpenOrClosedId(selector)) }
  })

  const job = Effect.gen(function* () {
    const id = yield* parameter
    const workspace = jobId.test(id) ? yield* workspaces.find(({ jobs }) => Effect.map(jobs.find(id), Boolean)) : null
    return workspace === null ? yield* notFound : { id, jobs: workspace.jobs }
  })

  const ofRepository = <E>(
    path: HttpRouter.PathInput,
    read: (given: { workspace: Workspace; id: string; query: Query }) => Effect.Effect<unknown, E, Services>
  ) =>
    route(
      "GET",
      path,
      Effect.flatMap(Effect.all({ workspace: chosen, id: parameter, query }), (given) =>
        given.workspace.run(read(given))
      )
    )

  const ofSession = <E>(
    tail: string,
    read: (id: SessionId, workspace: Workspace, query: Query) => Effect.Effect<unknown, E, Services>
  ) =>
    route(
      "GET",
      `/api/sessions/:id${tail}`,
      Effect.flatMap(Effect.all([session, query]), ([{ workspace, id }, asked]) =>
        workspace.run(read(id, workspace, asked))
      )
    )

  const review =
    (diff: boolean) =>
    (id: SessionId, _: Workspace, { into, withInherited }: Query) =>
      reviewOf(id, { diff, into, withInherited: withInherited === "true" })

  const post = (name: CommandName) =>
    HttpRouter.makeRoute(
      "POST",
      projectCommands[name] ?? `/api/sessions/:id/${name}`,
      Effect.gen(function* () {
        const body = yield* bodyText
        const { headers } = yield* HttpServerRequest.HttpServerRequest
        const key = headers["idempotency-key"] ?? (yield* newId)
        if (!jobId.test(key)) return yield* badJobId
        const { workspace, id } = name in projectCommands ? { workspace: yield* chosen, id: null } : yield* session
        yield* Either.mapLeft(programFor(name, id ?? "", body), malformed)
        const started = yield* workspace.jobs.start(key, name, id, body)
        if (headers.prefer === "respond-async") return HttpServerResponse.unsafeJson(started, { status: 202 })
        const { result, error } = yield* Effect.fromNullable(yield* workspace.jobs.outcomeOf(key))
        return HttpServerResponse.unsafeJson(error ? { error } : result, { status: error ? statusOf(error) : 200 })
      })
    )

  const events = Stream.merge(
    Stream.map(boards, (json) => `event: board\ndata: ${json}\n\n`),
    Stream.as(Stream.tick("2 seconds"), ": alive\n\n")
  ).pipe(Stream.encodeText)

  return HttpRouter.fromIterable([
    HttpRouter.makeRoute(
      "GET",
      "/api/events",
      Effect.succeed(HttpServerResponse.stream(events, { contentType: "text/event-stream" }))
    ),
    route("GET", "/api/token", Effect.succeed({ accepted: true })),
    route(
      "GET",
      "/api/repositories",
      Effect.map(workspaces.list, ({ repositories }) => repositories)
    ),
    ofRepository("/api/sessions", () => Effect.map(listSessions(), ({ sessions }) => sessions)),
    ofSession("", (id) => showSession(id)),
    ofSession("/conversation", conversationOf),
    ofSession("/activity", (id, { feedOf }) => feedOf(id)),
    ofSession("/requests", requestsShown),
    ofSession("/children", (id, { childrenOf }) => childrenOf(id)),
    ofSession("/review", review(false)),
    ofSession("/diff", review(true)),
    ofSession("/pr", (id) => readPullRequest(id)),
    ofRepository("/api/closed", ({ query }) => searchClosed(query.search)),
    route(
      "GET",
      "/api/closed/:id",
      Effect.flatMap(holderOf(closedIds), ({ workspace, selector }) => workspace.run(closedInFull(selector)))
    ),
    route(
      "POST",
      "/api/images",
      Effect.flatMap(Effect.all([chosen, bodyOf(limits.imageBytes)]), ([{ run }, bytes]) => run(upload(bytes)))
    ),
    ofRepository("/api/report", ({ query }) => reportSince({ since: query.since })),
    ofRepository("/api/train", () => trainOf),
    ofSession("/revert", (id) => revert(id, { dryRun: true })),
    route(
      "POST",
      "/api/import/preview",
      Effect.gen(function* () {
        const given = yield* Either.mapLeft(jsonDecoder(ImportRequest)(yield* bodyText), malformed)
        return yield* (yield* chosen).run(importTasks({ ...given, dryRun: true }))
      })
    ),
    ofRepository("/api/launchers", () => launchOptions),
    ofRepository("/api/specs", ({ workspace }) => workspace.specsOf("")),
    ofRepository("/api/specs/:id", ({ id, query }) => specText(id, query)),
    route(
      "GET",
      "/api/jobs/:id",
      Effect.flatMap(job, ({ id, jobs }) => jobs.find(id))
    ),
    route(
      "POST",
      "/api/jobs/:id/dismiss",
      Effect.flatMap(job, ({ id, jobs }) => Effect.as(jobs.dismiss(id), { id, dismissed: true }))
    ),
    ...commandNames.map(post)
  ]).pipe(HttpRouter.toHttpApp, Effect.map(Effect.catchTag("RouteNotFound", () => notFound)))
}).pipe(Effect.flatten)
