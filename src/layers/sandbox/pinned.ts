/** The user's settings for the sandbox, and their registries, as they stood when the user last asked for work. */

import * as fs from "node:fs"
import { join } from "node:path"
import type { Context } from "effect"
import { Effect, Either, Schema } from "effect"
import { sandboxSettingsOf } from "../../domain/config.ts"
import { jsonDecoder } from "../../domain/decode.ts"
import { Registries, SandboxSettings } from "../../domain/sandbox/policy.ts"
import type { Project } from "../../services/index.ts"
import { onFile, readText, writeIfChanged } from "../node/disk.ts"
import { joinRegistries, projectsRegistries, registriesStamp, usersRegistries } from "./registries.ts"

const Pinned = Schema.Struct({
  version: Schema.Literal(1),
  settings: SandboxSettings,
  /** What `users` was found from. */
  stamp: Schema.String,
  users: Registries,
  projects: Registries
})

const decode = jsonDecoder(Pinned)

const none: Registries = { hosts: [], logins: [] }

export const pinnedSettings = ({ root, stateDir }: Context.Tag.Service<Project>) => {
  const file = join(stateDir, "sandbox.json")
  const stored = onFile(file, () => Either.getOrNull(decode(readText(file) ?? "")))

  const pin = (settings: SandboxSettings, askAgain: boolean) =>
    Effect.gen(function* () {
      const [before, stamp] = [yield* stored, yield* onFile(file, registriesStamp)]
      const users = before?.stamp === stamp && !askAgain ? before.users : yield* usersRegistries
      // Once there has been a session, a worker may have written the project's settings.
      const projects = fs.existsSync(join(stateDir, "runs"))
        ? (before?.projects ?? none)
        : yield* projectsRegistries(root)
      const pinned = { version: 1, settings, stamp, users, projects } as const
      yield* onFile(file, () => writeIfChanged(file, `${JSON.stringify(pinned)}\n`))
      return pinned
    })

  const withRegistries = Effect.map(({ settings, users, projects }: typeof Pinned.Type) => ({
    settings,
    registries: joinRegistries([users, projects])
  }))

  return {
    pin: (settings: SandboxSettings, askAgain: boolean) => withRegistries(pin(settings, askAgain)),
    /** The queue of an earlier release may be running before anything is pinned. That release had no such settings. */
    read: withRegistries(
      Effect.flatMap(stored, (pinned) => (pinned ? Effect.succeed(pinned) : pin(sandboxSettingsOf({}), false)))
    )
  }
}
