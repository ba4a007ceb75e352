import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { showSession } from "../../src/programs/observe/sessions.ts"
import { waitFor } from "../../src/programs/observe/wait.ts"
import { approve, deny } from "../../src/programs/session/approvals.ts"
import { launch } from "../../src/programs/session/launch.ts"
import { hurry, withFakes } from "../support/fakes.js"

const command = (text) => ({
  key: text,
  kind: "command",
  subject: text,
  reason: null,
  cwd: null,
  mentions: [],
  terms: []
})

/** A session whose agent has asked to run each of these commands at once. */
const askingFor = ({ world, agent }, ...commands) =>
  Effect.gen(function* () {
    const { id, nativeId: threadId } = yield* launch({ prompt: "task" })
    for (const text of commands) {
      yield* agent(id).hook("PermissionRequest", { tool_name: "Bash", tool_input: { command: text } })
      world.server.requests.push({ ...command(text), threadId })
    }
    return id
  })

it.effect(
  "of two requests at once, the one in the note is answered, and then the other is shown",
  withFakes(function* (fakes) {
    const id = yield* askingFor(fakes, "first", "second")
    expect((yield* showSession(id)).note).toBe("Approval needed: second")
    expect(yield* approve(id)).toMatchObject({ status: "asking", note: "Approval needed: first" })
    expect((yield* deny(id)).status).toBe("active")
    expect([...fakes.world.server.decisions].map(([key, { allow }]) => [key, allow])).toEqual([
      ["second", true],
      ["first", false]
    ])
  })
)

it.effect(
  "a decision that never reached Codex leaves the session asking",
  withFakes(function* (fakes) {
    const id = yield* askingFor(fakes, "only")
    fakes.world.server.refuses.add("decision")
    expect((yield* Effect.flip(approve(id)))._tag).toBe("RpcFailed")
    expect(yield* showSession(id)).toMatchObject({ status: "asking", note: "Approval needed: only" })
  })
)

it.effect(
  "a request that was answered elsewhere doesn't pass its approval on to the next",
  withFakes(function* (fakes) {
    const { server } = fakes.world
    const id = yield* askingFor(fakes, "seen")
    yield* showSession(id)
    server.requests = [{ ...server.requests[0], key: "the same command again" }]
    expect((yield* Effect.flip(approve(id)))._tag).toBe("NoApprovalPending")
    expect(server.decisions.size).toBe(0)
  })
)

it.effect(
  "wait finds a request that fired no hook and doesn't show in the thread's state",
  withFakes(function* ({ world }) {
    const { id, nativeId: threadId } = yield* launch({ prompt: "task" })
    world.server.flagsRequests = false
    world.server.requests.push({ ...command("quiet"), threadId })
    expect(yield* hurry(waitFor([id], 60))).toMatchObject([{ status: "asking", note: "Approval needed: quiet" }])
    expect(world.notifications).toHaveLength(1)
  })
)
