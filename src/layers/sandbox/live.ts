import * as fs from "node:fs"
import { join } from "node:path"
import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { FileFailed } from "../../domain/errors/index.ts"
import { topFolder } from "../../domain/naming.ts"
import { policyOf, reachOf, SandboxPolicy, shownInHidden } from "../../domain/sandbox/policy.ts"
import { secretsIn } from "../../domain/sandbox/secrets.ts"
import { toolVariables } from "../../domain/sandbox/tools.ts"
import { scriptsFolder, verdictFolder } from "../../domain/state-paths.ts"
import type { CommitAccess, Workplace } from "../../services/index.ts"
import { Files, foldersDownTo, Harnesses, Installation, Project, Sandbox, Worktrees } from "../../services/index.ts"
import { live } from "../live.ts"
import { makePrivateFolder, onFile, unless, writeIfChanged } from "../node/disk.ts"
import { isMountPoint } from "../node/mount-points.ts"
import { entryAt } from "../node/tree.ts"
import { findOnPath } from "../process/processes.ts"
import {
  agentFoldersHere,
  credentialsHere,
  mayUsePnpm,
  neededHere,
  privateInStore,
  registryLoginsFor,
  splitAround,
  withLocalAddresses,
  withRealPaths
} from "./facts.ts"
import { pinnedSettings } from "./pinned.ts"
import { sandboxScripts } from "./scripts.ts"
import { linkUsersTools, toolFolders } from "./tool-folders.ts"

const opening = Effect.promise(() => import("./open.ts"))

const decodeStored = jsonDecoder(Schema.Struct({ version: Schema.Literal(1), policy: SandboxPolicy }))

/** The new folder gets another inside it, because an agent's sandbox may take an empty one for its own and remove it. */
const reserve = (path: string) => {
  unless(["EEXIST"], () => {
    fs.mkdirSync(path)
    fs.mkdirSync(join(path, "reserved"), { recursive: true })
  })
  return entryAt(path) !== null && !isMountPoint(path)
}

/**
 * An agent's sandbox may mount these names in each writable folder. `git gc` would take those among the linked worktrees
 * for stale ones and fail to delete them, unless they are locked.
 */
const lockMountPoints = ({ writable: [, worktrees] }: CommitAccess, names: ReadonlyArray<string>) => {
  for (const folder of worktrees === undefined ? [] : names.map((name) => join(worktrees, name))) {
    unless(["EEXIST", "ENOENT"], () => {
      fs.mkdirSync(folder)
      fs.writeFileSync(join(folder, "locked"), "", { flag: "wx" })
    })
  }
}

export const SandboxLive = live(
  Sandbox,
  Effect.gen(function* () {
    const [installation, project, worktrees, files, { rows }] = yield* Effect.all([
      Installation,
      Project,
      Worktrees,
      Files,
      Harnesses
    ])
    const [{ home, node }, { root, stateDir }] = [installation, project]
    const pinned = pinnedSettings(project)
    const scripts = scriptsFolder(home)

    const bundled = Effect.forEach(
      rows,
      ({ command: [name = ""], bundledBubblewrap }) =>
        bundledBubblewrap?.([findOnPath(name) ?? name]) ?? Effect.succeed([])
    ).pipe(
      Effect.map((lists) => [...new Set(lists.flat())]),
      Effect.provideService(Files, files)
    )
    const surroundings = { home, stateDir, node, bundled }

    const policyFor = ({ worktree: tree, cwd, launcher, isReviewers }: Workplace) =>
      Effect.gen(function* () {
        const [{ settings, registries }, access] = [
          yield* pinned.read,
          yield* worktrees.commitAccess({ worktree: tree })
        ]
        const { folder, cache, temp } = toolFolders(surroundings, tree)
        const surface = rows.find(({ id }) => id === launcher?.harness)?.surface
        const policy = yield* onFile(folder, () => {
          for (const [path, text] of sandboxScripts(home, node)) writeIfChanged(path, text, 0o700)
          for (const path of [cache, temp, ...(isReviewers ? [verdictFolder(tree)] : [])]) makePrivateFolder(path)
          return policyOf({
            ...{
              tree,
              isReviewers,
              folders: foldersDownTo(tree, cwd),
              cache,
              temp,
              git: access,
              store: home,
              registries
            },
            agentNames: surface ? [topFolder(surface.skillsFolder), ...(surface.programSettings ?? [])] : [],
            agentFolders: agentFoldersHere(rows, launcher),
            credentials: credentialsHere(rows),
            needed: neededHere(installation, stateDir),
            variables: toolVariables(cache, { mayUsePnpm: mayUsePnpm(root) }),
            settings: withRealPaths(settings)
          })
        })
        // No code has had the cache before this, so nothing can swap a folder for a link meanwhile.
        const mark = join(folder, "linked")
        if (!fs.existsSync(mark)) {
          yield* linkUsersTools(cache, yield* registryLoginsFor(policy.hosts))
          yield* onFile(mark, () => {
            if (surface?.mountedFolders) lockMountPoints(access, [".git", ...surface.mountedFolders])
            fs.writeFileSync(mark, "")
          })
        }
        return policy
      })

    return Sandbox.of({
      pin: (settings, how) =>
        Effect.map(pinned.pin(settings, how?.askAgain ?? false), ({ registries }) => reachOf(settings, registries)),
      policyFor,
      hiddenOneByOne: (policy) =>
        onFile(home, () => {
          const later = agentFoldersHere(rows, null).flatMap(({ expected }) => expected)
          return policy.hidden.flatMap((path) =>
            path === home ? privateInStore(home, stateDir) : splitAround(path, shownInHidden(policy), later)
          )
        }),
      hiddenVariables: ({ keptVariables }, others) => secretsIn({ ...process.env, ...others }, keptVariables),
      keptValues: ({ keptVariables }) =>
        Object.fromEntries(
          secretsIn(process.env, []).flatMap((name) =>
            keptVariables.includes(name) ? [[name, process.env[name] ?? ""]] : []
          )
        ),
      withLocalAddresses: (hosts) => Effect.sync(() => withLocalAddresses(hosts)),
      shellStart: {
        file: `${scripts}/start.sh`,
        variables: {
          BASH_ENV: `${scripts}/start.sh`,
          ZDOTDIR: scripts,
          SPEX_BASH_ENV: process.env.SPEX_BASH_ENV ?? process.env.BASH_ENV ?? "",
          SPEX_ZDOTDIR: process.env.SPEX_ZDOTDIR ?? process.env.ZDOTDIR ?? ""
        }
      },
      wrapperFor: (policy) => {
        const file = join(toolFolders(surroundings, policy.tree).folder, "policy.json")
        return onFile(file, () => {
          writeIfChanged(file, `${JSON.stringify({ version: 1, policy })}\n`)
          return [join(home, "bin", "spex"), "internal", "confine", file, "--"]
        })
      },
      stored: (file) =>
        Effect.flatMap(
          onFile(file, () => fs.readFileSync(file, "utf8")),
          (text) =>
            Either.mapBoth(decodeStored(text), {
              onLeft: (detail) => new FileFailed({ path: file, detail }),
              onRight: ({ policy }) => policy
            })
        ),
      prove: Effect.flatMap(opening, ({ prove }) => Effect.map(prove(surroundings), ({ program }) => program)),
      reserve: (path) => onFile(path, () => reserve(path)),
      open: (policy, use = {}) => Effect.flatMap(opening, ({ open }) => open(surroundings, policy, use)),
      openForAgent: (policy, rights) =>
        Effect.flatMap(
          Effect.promise(() => import("./whole-agent.ts")),
          ({ openForAgent }) => openForAgent(surroundings, policy, rights)
        )
    })
  })
)
