import { Effect } from "effect"
import { pinnedFrom, sharedConfigFile } from "../../domain/config.ts"
import { BadUsage, BaseCheckFailed } from "../../domain/errors/index.ts"
import type { Commands } from "../../domain/project-commands.ts"
import { settingsText } from "../../domain/project-commands.ts"
import { Git, Project, Supervisor } from "../../services/index.ts"
import { loadConfig } from "../config/load.ts"
import { proposedCommands } from "../config/proposal.ts"
import { lockLanding } from "../landed/landing-lock.ts"
import { pinSandbox } from "../sandbox/confinement.ts"
import { checkOnBase } from "./steps/check.ts"

export interface BaseChecked extends Commands {
  /** Null on a detached HEAD. */
  readonly base: string | null
  readonly commit: string
  /** The hosts that both commands could reach. */
  readonly hosts: ReadonlyArray<string>
}

/** Runs `setup` and `check` on the checkout's last commit, as a landing would, and keeps what they download. */
export const checkBase = Effect.gen(function* () {
  const [config, { root, tree, inSessionTree }] = yield* Effect.all([loadConfig, Project])
  const commands = pinnedFrom(config)
  if (commands.check === null) {
    const proposed = yield* proposedCommands
    const hint = proposed.check === null ? "" : `. For this project, try ${settingsText(proposed)}`
    return yield* new BadUsage({ detail: `There is no "check" in ${sharedConfigFile}${hint}` })
  }
  const { hosts } = yield* pinSandbox(config)
  const { base, baseCommit: commit } = yield* (yield* Git).resolveBase(inSessionTree ? root : tree, null)
  yield* lockLanding("user")
  const failed = yield* checkOnBase(commit, commands, "user")
  // Work may be waiting for the base to pass.
  yield* (yield* Supervisor).wake
  if (failed !== null) return yield* new BaseCheckFailed({ ...failed, base: base ?? commit.slice(0, 12) })
  return { base, commit, setup: commands.setup, check: commands.check, hosts } satisfies BaseChecked
}).pipe(Effect.scoped)
