import { Effect } from "effect"
import { Project, SessionStore } from "../../services/index.ts"

/** What `doctor` sends through a hook command in place of an event, or through the harness as a prompt. It changes nothing. */
export const probePayload = '{"spex":"probe"}'

export const probeAnswer = (stateDir: string) => `spex governs ${stateDir}`

export const answerProbe = Effect.gen(function* () {
  yield* (yield* SessionStore).findNative("probe")
  return probeAnswer((yield* Project).stateDir)
})
