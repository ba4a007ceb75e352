import { HttpServerResponse } from "@effect/platform"
import { Effect } from "effect"
import { FileFailed } from "../domain/errors/index.ts"
import { Files, Installation } from "../services/index.ts"

const pages = /^\/(new|closed|report|specs(\/[^/]+)?|sessions\/[^/]+(\/review)?)?$/

const load = (name: string, type: string) =>
  Effect.gen(function* () {
    const path = (yield* Installation).entry.replace(/[^/]*$/, `ui/${name}`)
    const text = yield* (yield* Files).read(path)
    if (text === null) return yield* new FileFailed({ path, detail: "it is missing from this installation" })
    return HttpServerResponse.text(text, { contentType: `${type}; charset=utf-8` })
  })

/** The built page, which holds no data and so needs no token. It is read once, so an upgrade can't mix two versions. */
export const loadAssets = Effect.gen(function* () {
  const page = yield* load("index.html", "text/html")
  const files = new Map([
    ["/main.js", yield* load("main.js", "text/javascript")],
    ["/style.css", yield* load("style.css", "text/css")],
    ["/icon.svg", yield* load("icon.svg", "image/svg+xml")]
  ])
  return (path: string) => files.get(path) ?? HttpServerResponse.setStatus(page, pages.test(path) ? 200 : 404)
})
