import { Effect, Layer } from "effect"
import type { NativeId } from "../../domain/ids.ts"
import { type Declarer, FailureLog, HookPlane } from "../../services/index.ts"
import type { World } from "./world.ts"

const key = (worktree: string, nativeId: NativeId | null) => `${worktree}\0${nativeId ?? ""}`

const keysOf = ({ worktree, origin, agent: { nativeId } }: Declarer) => [
  key(worktree, nativeId),
  ...(origin === "dispatched" ? [key(worktree, null)] : [])
]

export const HookPlaneFake = ({ declarations, verdicts, hookFailures }: World) => {
  let installed = false
  return Layer.succeed(HookPlane, {
    workerCommand: "/state/bin/spex",
    install: Effect.sync(() => {
      const wasStale = !installed
      installed = true
      return wasStale
    }),
    isCurrent: Effect.sync(() => installed),
    uninstall: Effect.sync(() => {
      installed = false
    }),
    declare: ({ worktree, agent: { nativeId } }, declaration) =>
      Effect.sync(() => void declarations.set(key(worktree, nativeId), declaration)),
    declaration: (by) => Effect.sync(() => keysOf(by).flatMap((one) => declarations.get(one) ?? [])[0] ?? null),
    leaveVerdict: (worktree, verdict) => Effect.sync(() => Boolean(verdicts.set(worktree, verdict))),
    verdict: (worktree) => Effect.sync(() => verdicts.get(worktree) ?? null),
    retract: (by) =>
      Effect.sync(() => {
        for (const one of keysOf(by)) declarations.delete(one)
      }),
    logFailure: (line) => Effect.sync(() => void hookFailures.push(line.replaceAll("\n", " "))),
    failures: Effect.sync(() => [...hookFailures]),
    clearFailures: Effect.sync(() => void hookFailures.splice(0))
  })
}

export const FailureLogFake = ({ hookFailures }: World) =>
  Layer.succeed(FailureLog, { record: (line) => Effect.sync(() => void hookFailures.push(line)) })
