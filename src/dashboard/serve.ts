import { HttpServerRequest, HttpServerResponse } from "@effect/platform"
import { Cause, Effect, Logger, LogLevel } from "effect"
import { listenOnLoopback } from "../layers/dashboard/listen.ts"
import { freshToken } from "../layers/dashboard/token.ts"
import { makeApi } from "./api.ts"
import { loadAssets } from "./assets.ts"
import { harden, Refusal, requireOwnOrigin, requireToken } from "./guards.ts"
import { problemOf, statusOf } from "./problem.ts"

const usualPort = 7739

const failed = (cause: Cause.Cause<unknown>) => {
  const error = Cause.squash(cause)
  const problem = error instanceof Refusal ? { tag: error.tag, message: error.message } : problemOf(cause)
  const status = error instanceof Refusal ? error.status : statusOf(problem)
  const headers = status === 401 ? { "www-authenticate": "Bearer" } : {}
  return Effect.succeed(HttpServerResponse.unsafeJson({ error: problem }, { status, headers }))
}

/** Serves the dashboard until the scope closes. With no port, it takes the usual one if that is free. */
export const serve = (wanted: number | null) =>
  Effect.gen(function* () {
    const assetAt = yield* loadAssets
    const { token, isToken } = yield* freshToken
    const api = yield* makeApi
    const { server, port } = yield* wanted === null
      ? Effect.orElse(listenOnLoopback(usualPort), () => listenOnLoopback(0))
      : listenOnLoopback(wanted)
    const fromOwnOrigin = requireOwnOrigin(port)

    // The router is only ever reached through the token check, however a path is spelt.
    const app = Effect.gen(function* () {
      yield* fromOwnOrigin
      const { method, url } = yield* HttpServerRequest.HttpServerRequest
      const [path = ""] = url.split("?")
      if ((method === "GET" || method === "HEAD") && !/^\/api(\/|$)/.test(path)) return assetAt(path)
      yield* requireToken(isToken)
      return yield* api
    }).pipe(Effect.interruptible, Effect.catchAllCause(failed), Effect.map(harden))

    // Standard output holds the address and nothing else.
    yield* Logger.withMinimumLogLevel(server.serve(app), LogLevel.None)
    // A browser sends a fragment to no server, and leaves it out of a Referer.
    return { url: `http://127.0.0.1:${port}/#token=${token}`, token }
  })
