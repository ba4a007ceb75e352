import { Effect } from "effect"
import { write } from "../layers/node/stdio.ts"
import type { Reports } from "../services/index.ts"
import { fit, oneLine, plain } from "./text.ts"

const frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

/** Reports go to standard error. On a terminal, a command that has run for a second gets a line saying what it is doing. */
export const terminalReporter = Effect.gen(function* () {
  const state = { doing: "", shown: false, midLine: false }
  const say = (text: string) =>
    Effect.suspend(() => {
      const erase = state.shown ? "\r\x1b[K" : ""
      state.shown = false
      if (text !== "") state.midLine = !text.endsWith("\n")
      return erase + text === "" ? Effect.void : Effect.asVoid(write(process.stderr, erase + text))
    })

  const tick = (frame: number) =>
    Effect.suspend(() => {
      if (state.doing === "" || state.midLine) return Effect.void
      state.shown = true
      const line = `${frames[frame % frames.length]} ${state.doing} (${Math.floor(process.uptime())} s)`
      return write(process.stderr, `\r\x1b[K${fit(line, (process.stderr.columns || 80) - 1)}`)
    })

  let spinning = false
  const scope = yield* Effect.scope
  yield* Effect.addFinalizer(() => say(""))
  const spin = Effect.suspend(() => {
    if (spinning || !process.stderr.isTTY || process.env.TERM === "dumb") return Effect.void
    spinning = true
    const loop = Effect.iterate(0, { while: () => true, body: (n) => Effect.as(Effect.delay(tick(n), 100), n + 1) })
    return Effect.forkIn(Effect.interruptible(Effect.delay(loop, Math.max(0, 900 - process.uptime() * 1000))), scope)
  })

  return {
    progress: (text) =>
      Effect.suspend(() => {
        state.doing = oneLine(text)
        return Effect.zipRight(say(""), spin)
      }),
    notice: (text) => Effect.suspend(() => say(`${state.midLine ? "\n" : ""}${plain(text)}\n`)),
    output: (text) => say(plain(text))
  } satisfies Reports
})
