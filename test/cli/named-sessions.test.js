import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { aboutNamedSession, idOf } from "../../src/cli/named-sessions.ts"
import { SocketRefused } from "../../src/domain/errors/index.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { withFakes } from "../support/fakes.js"

it.effect(
  "names the session in a remedy when the command named just one",
  withFakes(function* () {
    const remedy = () => aboutNamedSession(new SocketRefused({ detail: "it closed the connection" })).message
    const [first] = yield* Effect.forEach(["first task", "second task"], (prompt) => launch({ prompt }))
    expect(remedy()).toContain("resume <session>")
    yield* idOf("first task")
    expect(remedy()).toContain(`resume ${first.id.slice(0, 6)}`)
    yield* idOf("second task")
    expect(remedy()).toContain("resume <session>")
  })
)
