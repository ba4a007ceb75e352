import { Effect } from "effect"
import { MergeCheckFailed } from "../../../domain/errors/index.ts"
import { withoutForgeTokens } from "../../../domain/forge-address.ts"
import type { Session } from "../../../domain/session.ts"
import { amend } from "../../../domain/transition.ts"
import type { Pinned } from "../../../domain/unattended.ts"
import { CheckSandbox, type Confine, Git, Landing, type Plan } from "../../../services/index.ts"
import { change } from "../../helpers/record.ts"
import { findBubblewrap } from "../../helpers/sandbox.ts"
import { furnish, runCommand } from "../../session/helpers/worktree.ts"

const unconfined: Confine = (command) => Effect.succeed(withoutForgeTokens(command))

/** How a command fails when it tries what the sandbox doesn't allow. */
const refusedBySandbox = /read-only file system|EROFS|network is unreachable|ENETUNREACH|EAI_AGAIN|docker/i

const sandboxAdvice =
  'It ran in a sandbox: it can write only its tree, /tmp and a cache, and downloads belong in "setup". If it needs ' +
  'more, as Docker does, set "checkSandbox": false in spex.local.json.'

/** Splits a check such as "npm ci && npm test" into its leading install, which runs as setup, and the rest. */
const leadingInstall =
  /^\s*((?:npm (?:ci|i|install)|(?:pnpm|yarn|bun|pip3?|poetry|bundle|composer) install|uv sync)(?: +[\w./=@:-]+)*) *&&(.+)$/s

const stepsOf = (setup: string | null, check: string) => {
  const [, install, rest = check] = leadingInstall.exec(check) ?? []
  return [
    ...[setup, install].flatMap((command) => (command == null ? [] : [{ name: "setup", command, network: true }])),
    { name: "check", command: rest.trim(), network: false }
  ]
}

/** The merged result gets all that a session's worktree does, so that `check` can run there. */
export const runCheck = (
  session: Session,
  plan: Plan,
  { setup, check, checkSandbox }: Pinned & { readonly checkSandbox: boolean }
) =>
  Effect.gen(function* () {
    if (check === null) return
    const confine = checkSandbox ? yield* (yield* CheckSandbox).open(yield* findBubblewrap(session)) : unconfined
    const tree = yield* (yield* Landing).trialTree(plan.commit)
    const access = yield* (yield* Git).commitAccess({ worktree: tree })
    yield* furnish(tree, session)
    const record = (passed: boolean) =>
      change(session.id, (latest, at) =>
        amend({ check: { passed, head: plan.head, commit: plan.commit, command: check, at } })(latest, at)
      )
    for (const { name, command, network } of stepsOf(setup, check)) {
      const failed = yield* runCommand(session, name, command, tree, yield* confine(command, { tree, access, network }))
      if (failed === null) continue
      yield* record(false)
      const advice = checkSandbox && refusedBySandbox.test(failed.output) ? sandboxAdvice : null
      return yield* new MergeCheckFailed({ ...failed, branch: plan.branch, advice })
    }
    yield* record(true)
  }).pipe(Effect.scoped)
