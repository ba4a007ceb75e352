import { Effect } from "effect"
import type { ProjectConfig } from "../../../domain/config.ts"
import { MergeCheckFailed } from "../../../domain/errors/index.ts"
import { withoutForgeTokens } from "../../../domain/forge-address.ts"
import type { Session } from "../../../domain/session.ts"
import { CheckSandbox, type Confine, Git, Landing, type Plan } from "../../../services/index.ts"
import { harnessOf } from "../../helpers/registry.ts"
import { furnish, runCommand } from "../../session/helpers/worktree.ts"

const unconfined: Confine = (command) => Effect.succeed(withoutForgeTokens(command))

export const findBubblewrap = (session: Session) =>
  Effect.gen(function* () {
    const { bundledBubblewrap } = yield* harnessOf(session)
    return yield* (yield* CheckSandbox).find(
      bundledBubblewrap ? yield* bundledBubblewrap(session.launcher.command) : []
    )
  })

/** How a command fails when it tries what the sandbox doesn't allow. */
const refusedBySandbox = /read-only file system|EROFS|network is unreachable|ENETUNREACH|EAI_AGAIN|docker/i

const sandboxAdvice =
  'It ran in a sandbox: it can write only its tree, /tmp and a cache, and downloads belong in "setup". If it needs ' +
  'more, as Docker does, set "checkSandbox": false in spex.local.json.'

/** A check that begins as "npm ci && npm test" does has a setup of its own, and the rest. */
const leadingInstall =
  /^\s*((?:npm (?:ci|i|install)|(?:pnpm|yarn|bun|pip3?|poetry|bundle|composer) install|uv sync)(?: +[\w./=@:-]+)*) *&&(.+)$/s

const stepsOf = (setup: string | undefined, check: string) => {
  const [, install, rest = check] = leadingInstall.exec(check) ?? []
  return [
    ...[setup, install].flatMap((command) =>
      command === undefined ? [] : [{ name: "setup", command, network: true }]
    ),
    { name: "check", command: rest.trim(), network: false }
  ]
}

/** The merged result gets all that a session's worktree does, so that `check` can run there. */
export const runCheck = (session: Session, plan: Plan, { setup, check, checkSandbox = true }: ProjectConfig) =>
  Effect.gen(function* () {
    if (check === undefined) return
    const confine = checkSandbox ? yield* (yield* CheckSandbox).open(yield* findBubblewrap(session)) : unconfined
    const tree = yield* (yield* Landing).trialTree(plan.commit)
    const access = yield* (yield* Git).commitAccess({ worktree: tree })
    yield* furnish(tree, session)
    for (const { name, command, network } of stepsOf(setup, check)) {
      const failed = yield* runCommand(session, name, command, tree, yield* confine(command, { tree, access, network }))
      if (failed === null) continue
      const advice = checkSandbox && refusedBySandbox.test(failed.output) ? sandboxAdvice : null
      return yield* new MergeCheckFailed({ ...failed, branch: plan.branch, advice })
    }
  }).pipe(Effect.scoped)
