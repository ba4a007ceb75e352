import { HttpServerRequest, HttpServerResponse } from "@effect/platform"
import { NodeHttpServerRequest, NodeStream } from "@effect/platform-node"
import { Data, Effect, Stream } from "effect"
import { bodyBytes } from "./commands.ts"
import type { Problem } from "./protocol.ts"

const statuses = { BadRequest: 400, Unauthorized: 401, Forbidden: 403, NotFound: 404, BodyTooLarge: 413 }

/** A request that reached no program. Every other error is one from the taxonomy. */
export class Refusal extends Data.TaggedError("Refusal")<Problem & { readonly tag: keyof typeof statuses }> {
  get status() {
    return statuses[this.tag]
  }
}

export const notFound = new Refusal({
  tag: "NotFound",
  message: "The dashboard has no such route. See docs/dashboard.md."
})

/** Another site can make a browser send requests here, also under its own name by rebinding that to 127.0.0.1. */
export const requireOwnOrigin = (port: number) => {
  const own = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`))
  const message = `The dashboard answers only its own page. Open it at ${own[0]?.origin}.`
  return Effect.flatMap(HttpServerRequest.HttpServerRequest, ({ headers: { host, origin } }) =>
    own.some((url) => url.host === host?.toLowerCase() && (origin === undefined || origin === url.origin))
      ? Effect.void
      : new Refusal({ tag: "Forbidden", message })
  )
}

export const requireToken = (isToken: (guess: string) => boolean) =>
  Effect.flatMap(HttpServerRequest.HttpServerRequest, ({ headers }) =>
    isToken(/^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "")
      ? Effect.void
      : new Refusal({
          tag: "Unauthorized",
          message: `The request lacks this run's token. Open the link that "spex dashboard" printed.`
        })
  )

const overLimit = (limit: number) =>
  new Refusal({
    tag: "BodyTooLarge",
    message: `The request is over the limit of ${limit / 2 ** 20} MiB. Send something smaller.`
  })

export const malformed = (detail: string) =>
  new Refusal({ tag: "BadRequest", message: `The request's body is wrong: ${detail}. See docs/dashboard.md.` })

/** The socket is left open past the limit, so that the sender can read the refusal. */
export const bodyOf = (limit: number) =>
  Effect.gen(function* () {
    const tooLarge = overLimit(limit)
    const request = yield* HttpServerRequest.HttpServerRequest
    if (Number(request.headers["content-length"]) > limit) return yield* tooLarge
    const chunks: Array<Uint8Array> = []
    let size = 0
    yield* NodeStream.fromReadable(
      () => NodeHttpServerRequest.toIncomingMessage(request),
      () => malformed("it was cut off"),
      { closeOnDone: false }
    ).pipe(
      Stream.runForEach((chunk) => {
        chunks.push(chunk)
        size += chunk.length
        return size > limit ? tooLarge : Effect.void
      })
    )
    return Buffer.concat(chunks)
  })

export const bodyText = Effect.flatMap(bodyOf(bodyBytes), (bytes) =>
  Effect.try({
    try: () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
    catch: () => malformed("it is not UTF-8")
  })
)

const policy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'"
]

export const harden = HttpServerResponse.setHeaders({
  "content-security-policy": policy.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-dns-prefetch-control": "off",
  "cache-control": "no-store"
})
