import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import { Installation, Notifier, Project } from "../services/index.ts"
import { live } from "./live.ts"
import { nonce, onFile, readText, withOpen, writeIfChanged } from "./node/disk.ts"
import { neutralEnvironment } from "./node/environment.ts"
import { spawn } from "./node/spawn.ts"

const decodePin = jsonDecoder(Schema.Struct({ version: Schema.Literal(1), command: Schema.String }))

export const NotifierLive = live(
  Notifier,
  Effect.map(Effect.all([Installation, Project]), ([{ home }, { root, stateDir }]) => {
    const pin = join(stateDir, "notify.json")

    /** Its input is an unlinked file: a pipe would hold the hook up until a slow command had read it. */
    const start = (command: string, json: string) => {
      const input = join(stateDir, `.notify.${nonce()}.tmp`)
      fs.writeFileSync(input, json, { mode: 0o600 })
      withOpen(input, "r", (stdin) => {
        fs.unlinkSync(input)
        withOpen(join(stateDir, "notify.log"), "a", (log) => {
          const env = neutralEnvironment({ SPEX_HOME: home })
          spawn("/bin/sh", ["-c", command], { cwd: root, env, detached: true, stdio: [stdin, log, log] })
            .on("error", () => {})
            .unref()
        })
      })
    }

    return Notifier.of({
      pin: (command) =>
        onFile(pin, () => {
          if (command === null) fs.rmSync(pin, { force: true })
          else writeIfChanged(pin, `${JSON.stringify({ version: 1, command })}\n`)
        }),
      notify: (session) =>
        onFile(pin, () =>
          Either.map(decodePin(readText(pin) ?? ""), ({ command }) => start(command, `${JSON.stringify(session)}\n`))
        ).pipe(Effect.ignore)
    })
  })
)
