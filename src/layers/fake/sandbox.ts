import { Effect, Layer } from "effect"
import { FileFailed, NoCheckSandbox } from "../../domain/errors/index.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { policyOf, reachOf } from "../../domain/sandbox/policy.ts"
import { secretsIn } from "../../domain/sandbox/secrets.ts"
import { foldersDownTo, type OpenSandbox, Sandbox, ToolCaches } from "../../services/index.ts"
import type { World } from "./world.ts"

const noRegistries = { hosts: [], logins: [] }

/** It works out the real policy, and marks each command that it confines with `confined:`. */
export const SandboxFake = ({ sandbox }: World) => {
  const policies = new Map<string, SandboxPolicy>()
  const prove = Effect.suspend(() =>
    sandbox.works ? Effect.succeed("/bin/bwrap") : new NoCheckSandbox({ detail: "the fake has none" })
  )
  const opened = Effect.as(prove, {
    confine: (command, _, start) => start(`confined: ${command}`),
    advise: () => null
  } satisfies OpenSandbox)
  return Layer.merge(
    Layer.succeed(Sandbox, {
      pin: (settings) =>
        Effect.sync(() => {
          sandbox.settings = settings
          return reachOf(settings, noRegistries)
        }),
      policyFor: ({ worktree: tree, cwd, isReviewers }) =>
        Effect.sync(() =>
          policyOf({
            ...{
              tree,
              isReviewers,
              folders: foldersDownTo(tree, cwd),
              cache: `${tree}.cache`,
              temp: `${tree}.temp`,
              store: "/state"
            },
            git: {
              writable: [`/repo/.git/spex/${tree.split("/").at(-1)}`],
              sealed: [],
              readable: ["/repo"],
              variables: {}
            },
            ...{ agentNames: [], agentFolders: [], credentials: [], needed: [], variables: {} },
            settings: sandbox.settings,
            registries: noRegistries
          })
        ),
      hiddenOneByOne: ({ hidden }) => Effect.succeed(hidden),
      hiddenVariables: ({ keptVariables }, others = {}) => secretsIn(others, keptVariables),
      withLocalAddresses: Effect.succeed,
      keptValues: () => ({}),
      shellStart: { file: "/state/bin/sandbox/start.sh", variables: {} },
      wrapperFor: (policy) => Effect.sync(() => policies.set(policy.tree, policy) && ["confine", policy.tree]),
      stored: (path) =>
        Effect.mapError(
          Effect.fromNullable(policies.get(path)),
          () => new FileFailed({ path, detail: "it is missing" })
        ),
      prove,
      reserve: () => Effect.succeed(true),
      open: () => opened,
      openForAgent: () => opened
    }),
    Layer.succeed(ToolCaches, {
      warm: Effect.sync(() => sandbox.warm),
      fill: () => Effect.void,
      keep: (_, filledFor) =>
        Effect.sync(() => {
          sandbox.warm = filledFor
        }),
      remove: () => Effect.void
    })
  )
}
