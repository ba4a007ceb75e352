import { Config, Effect } from "effect"
import type { Declaration } from "../../domain/declaration.ts"
import { BadUsage, NotInSession } from "../../domain/errors/index.ts"
import { checkText, limits } from "../../domain/limits.ts"
import type { Verdict } from "../../domain/record/landing-state.ts"
import { HookPlane, Project } from "../../services/index.ts"
import { surfaceRows } from "../harness/registry.ts"

/** The id that the agent's own harness put in its shell. A sub-agent has another, so it can't declare for its parent. */
const declarer = (agent: string | null) =>
  Effect.gen(function* () {
    const rows = (yield* surfaceRows).map(({ surface }) => surface).filter(({ id }) => agent === null || id === agent)
    const named = rows.flatMap(({ id, sessionVariable }) => (sessionVariable === null ? [] : [{ id, sessionVariable }]))
    const set = yield* Effect.forEach(named, ({ id, sessionVariable }) =>
      Effect.map(
        Effect.orElseSucceed(Config.string(sessionVariable), () => ""),
        (nativeId) => ({ id, nativeId })
      )
    )
    const [only, ...others] = set.filter(({ nativeId }) => nativeId !== "")
    // One agent may also give its id under another's variable, for scripts that were written for that one.
    if (only !== undefined && others.some(({ nativeId }) => nativeId !== only.nativeId)) {
      const flags = [only, ...others].map(({ id }) => `--agent ${id}`).join(" or ")
      return yield* new NotInSession({ detail: `one agent is running inside another, so add ${flags}` })
    }
    if (only === undefined && !(yield* Project).inSessionTree) {
      return yield* new NotInSession({ detail: "this is neither an agent's shell nor a session's worktree" })
    }
    return only?.nativeId ?? null
  })

/** Runs inside the sandbox, so it touches only the working tree. The Stop gate checks and publishes what it leaves. */
export const declare = Effect.fn("declare")(function* (
  what: Omit<Declaration, "version">,
  agent: string | null = null
) {
  yield* checkText("note", what.note, limits.noteCharacters)
  const { tree, cwd } = yield* Project
  yield* (yield* HookPlane).declare(
    { worktree: tree, cwd, agent: { nativeId: yield* declarer(agent) } },
    { version: 1, ...what }
  )
  return what
})

/** For a reviewer. Like `declare`, it runs inside the sandbox. */
export const giveVerdict = Effect.fn("giveVerdict")(function* (verdict: Verdict) {
  yield* checkText("note", verdict.note, limits.noteCharacters)
  if (yield* (yield* HookPlane).leaveVerdict((yield* Project).tree, verdict)) return verdict
  return yield* new BadUsage({ detail: "Only a reviewer that spex has started gives a verdict" })
})
