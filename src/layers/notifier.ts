import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../domain/decode.ts"
import { Installation, logFailure, Notifier, Project } from "../services/index.ts"
import { live } from "./live.ts"
import { startChild } from "./node/child.ts"
import { nonce, onFile, openForScope, readText, writeIfChanged } from "./node/disk.ts"
import { forgeTokens, neutralEnvironment } from "./node/environment.ts"

const decodePin = jsonDecoder(Schema.Struct({ version: Schema.Literal(1), command: Schema.String }))

/** Runs `$1`, and ends its whole process group if it has not ended after `$2` seconds. */
export const withDeadline =
  'exec 3<&0; sleep "$2" & timer=$!; { /bin/sh -c "$1" <&3 3<&-; kill "$timer"; } & wait "$timer" 2>/dev/null && kill -s KILL 0'

const secondsToNotify = 60

export const NotifierLive = live(
  Notifier,
  Effect.map(Effect.all([Installation, Project]), ([{ home }, { root, stateDir }]) => {
    const pin = join(stateDir, "notify.json")

    /** The command's input is an unlinked file: a pipe would hold the hook up until a slow command had read it. */
    const start = (command: string, json: string) =>
      Effect.gen(function* () {
        const input = join(stateDir, `.notify.${nonce()}.tmp`)
        yield* onFile(input, () => fs.writeFileSync(input, json, { mode: 0o600 }))
        const [stdin, log] = [yield* openForScope(input, "r"), yield* openForScope(join(stateDir, "notify.log"), "a")]
        yield* onFile(input, () => fs.unlinkSync(input))
        const env = neutralEnvironment({ ...forgeTokens(), SPEX_HOME: home })
        const child = yield* startChild(["/bin/sh", "-c", withDeadline, "spex", command, String(secondsToNotify)], {
          cwd: root,
          env,
          detached: true,
          stdio: [stdin, log, log]
        })
        child.process.unref()
      }).pipe(Effect.scoped)

    return Notifier.of({
      pin: (command) =>
        onFile(pin, () => {
          if (command === null) fs.rmSync(pin, { force: true })
          else writeIfChanged(pin, `${JSON.stringify({ version: 1, command })}\n`)
        }),
      notify: (session) =>
        onFile(pin, () => Either.getOrNull(decodePin(readText(pin) ?? ""))).pipe(
          Effect.tap((pinned) => pinned && start(pinned.command, `${JSON.stringify(session)}\n`)),
          logFailure("Starting the notify command")
        )
    })
  })
)
