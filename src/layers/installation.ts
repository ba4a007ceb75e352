import * as fs from "node:fs"
import { homedir, tmpdir } from "node:os"
import { isAbsolute, join } from "node:path"
import { Config, Effect } from "effect"
import { BadUsage } from "../domain/errors/index.ts"
import { version } from "../domain/version.ts"
import { Installation } from "../services/index.ts"
import { realPath } from "./files.ts"
import { live } from "./live.ts"
import { onFile } from "./node/disk.ts"

const setting = (name: string) => Config.string(name).pipe(Config.withDefault(""), Effect.orDie)

/** The hook command in `domain/hook-command.ts` finds the same folder, in shell. */
const stateHome = Effect.gen(function* () {
  const chosen = yield* setting("SPEX_HOME")
  const home = chosen || join((yield* setting("XDG_STATE_HOME")) || join(homedir(), ".local", "state"), "spex")
  if (!isAbsolute(home)) return yield* new BadUsage({ detail: `SPEX_HOME must be an absolute path, not "${home}"` })
  const real = yield* onFile(home, () => realPath(home))
  if (!chosen && real.startsWith(`${realPath(tmpdir())}/`)) {
    return yield* new BadUsage({
      detail: `spex's state would be at ${real}, in the temp folder, which sandboxed agents can write; set SPEX_HOME`
    })
  }
  return real
})

/** False once spex or its Node has been installed elsewhere, under a process that still runs. */
export const isInPlace = ({ node, entry }: { readonly node: string; readonly entry: string }) =>
  fs.existsSync(node) && fs.existsSync(entry)

export const InstallationLive = (entry: string) =>
  live(
    Installation,
    Effect.map(stateHome, (home) => ({ home, userHome: homedir(), node: process.execPath, entry, version }))
  )
