import { HttpRouter, HttpServerRequest, HttpServerResponse } from "@effect/platform"
import { Effect, Either, Stream } from "effect"
import { children } from "../programs/observe/children.ts"
import { findSession, listSessions, showSession } from "../programs/observe/sessions.ts"
import { requestsOf } from "../programs/session/approvals.ts"
import { readSpec } from "../programs/specs/list.ts"
import { observeBoard } from "./board.ts"
import { type CommandName, commandNames, commands } from "./commands.ts"
import { makeFeeds } from "./feeds.ts"
import { bodyText, malformed, notFound } from "./guards.ts"
import { makeJobs } from "./jobs.ts"
import { statusOf } from "./problem.ts"
import { conversationOf, launchOptions, reviewOf, shared, specTree } from "./reads.ts"

const parameter = Effect.map(HttpRouter.params, ({ id }) => id ?? "")
const sessionId = Effect.flatMap(parameter, (selector) => Effect.map(findSession(selector), ({ id }) => id))

const get = <E, R>(path: HttpRouter.PathInput, read: Effect.Effect<unknown, E, R>) =>
  HttpRouter.makeRoute(
    "GET",
    path,
    Effect.map(read, (json) => HttpServerResponse.unsafeJson(json))
  )

const ofSession = <E, R>(tail: string, read: (id: string) => Effect.Effect<unknown, E, R>) =>
  get(`/api/sessions/:id${tail}`, Effect.flatMap(sessionId, read))

/** The commands that name no session. Every other one is at its own name, under a session. */
const projectCommands: Partial<Record<CommandName, HttpRouter.PathInput>> = {
  launch: "/api/sessions",
  resumeAll: "/api/resume"
}

export const makeApi = Effect.gen(function* () {
  const [boards, feedOf, jobs] = yield* Effect.all([observeBoard, makeFeeds, makeJobs])
  const [childrenOf, specsOf] = yield* Effect.all([shared(children), shared(() => specTree)])

  const events = Stream.merge(
    Stream.map(boards, (json) => `event: board\ndata: ${json}\n\n`),
    Stream.as(Stream.tick("2 seconds"), ": alive\n\n")
  ).pipe(Stream.encodeText)

  const post = (name: CommandName) =>
    HttpRouter.makeRoute(
      "POST",
      projectCommands[name] ?? `/api/sessions/:id/${name}`,
      Effect.gen(function* () {
        const body = yield* bodyText
        const id = name in projectCommands ? "" : yield* sessionId
        yield* Either.mapLeft(commands[name](id, body), malformed)
        const { job, outcome } = yield* jobs.start(name, id, body)
        const { headers } = yield* HttpServerRequest.HttpServerRequest
        if (headers.prefer === "respond-async") return HttpServerResponse.unsafeJson(job, { status: 202 })
        const { result, error } = yield* outcome
        return HttpServerResponse.unsafeJson(error ? { error } : result, { status: error ? statusOf(error) : 200 })
      })
    )

  return HttpRouter.fromIterable([
    HttpRouter.makeRoute(
      "GET",
      "/api/events",
      Effect.succeed(HttpServerResponse.stream(events, { contentType: "text/event-stream" }))
    ),
    get(
      "/api/sessions",
      Effect.map(listSessions(), ({ sessions }) => sessions)
    ),
    ofSession("", showSession),
    ofSession("/conversation", conversationOf),
    ofSession("/activity", feedOf),
    ofSession("/requests", requestsOf),
    ofSession("/children", childrenOf),
    ofSession("/review", (id) => reviewOf(id, false)),
    ofSession("/diff", (id) => reviewOf(id, true)),
    get("/api/token", Effect.succeed({ accepted: true })),
    get("/api/launchers", launchOptions),
    get("/api/specs", specsOf("")),
    get("/api/specs/:id", Effect.flatMap(parameter, readSpec)),
    get(
      "/api/jobs/:id",
      Effect.flatMap(parameter, (id) => Either.fromNullable(jobs.find(id), () => notFound))
    ),
    ...commandNames.map(post)
  ]).pipe(HttpRouter.toHttpApp, Effect.map(Effect.catchTag("RouteNotFound", () => notFound)))
}).pipe(Effect.flatten)
