import { Effect } from "effect"
import { sharedConfigFile } from "../../domain/config.ts"
import { BadUsage, BaseCheckFailed } from "../../domain/errors/index.ts"
import { settingsText } from "../../domain/project-commands.ts"
import type { Pinned } from "../../domain/unattended.ts"
import { Git, Project } from "../../services/index.ts"
import { loadConfig, pinnedFrom } from "../helpers/config.ts"
import { pinSandbox } from "../helpers/sandbox.ts"
import { proposedCommands } from "../setup/helpers/proposal.ts"
import { checkOnBase } from "./helpers/check.ts"
import { takeLandingTurn } from "./helpers/landing-lock.ts"

export interface BaseChecked extends Pinned {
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
  yield* takeLandingTurn
  const failed = yield* checkOnBase(commit, commands, "person")
  if (failed !== null) return yield* new BaseCheckFailed({ ...failed, base: base ?? commit.slice(0, 12) })
  return { base, commit, ...commands, hosts } satisfies BaseChecked
}).pipe(Effect.scoped)
