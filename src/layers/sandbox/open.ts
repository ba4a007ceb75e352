/** One use of spex's own sandbox: its proof, its folders, its proxy, and the command that enters it. */

import * as fs from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { Effect } from "effect"
import { NoCheckSandbox } from "../../domain/errors/index.ts"
import { withoutForgeTokens } from "../../domain/forge-address.ts"
import { shellWord } from "../../domain/naming.ts"
import { adviceFor } from "../../domain/sandbox/advice.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { secretsIn } from "../../domain/sandbox/secrets.ts"
import { scriptsFolder } from "../../domain/state-paths.ts"
import type { OpenSandbox, SandboxUse } from "../../services/index.ts"
import { logFailure } from "../../services/index.ts"
import { realPath } from "../files.ts"
import { listFolder, makePrivateFolder, nonce, onFile, unless } from "../node/disk.ts"
import { deleteTrees, entryAt } from "../node/tree.ts"
import type { Backend } from "./backend.ts"
import { markEntered, untilEntered } from "./entering.ts"
import { forwardPorts, socketPath } from "./port-relay.ts"
import { findBackend, tryToEscape } from "./proof.ts"
import { proxyPort } from "./scripts.ts"
import { copyInto, toolFolders, warmFolders } from "./tool-folders.ts"

export interface Surroundings {
  readonly home: string
  readonly stateDir: string
  readonly node: string
  /** The agents' own copies of bubblewrap. */
  readonly bundled: Effect.Effect<ReadonlyArray<string>>
}

const isRunning = (pid: number) =>
  unless(["ESRCH"], () => unless(["EPERM"], () => process.kill(pid, 0)) ?? true) !== null

/** Each folder is named after its process, so that those of killed commands can be cleared away. */
export const scratchFor = ({ stateDir }: Surroundings) =>
  Effect.gen(function* () {
    const all = join(stateDir, "exec")
    const left = (yield* onFile(all, () => listFolder(all))).filter(
      (name) => !isRunning(Number.parseInt(name, 10) || 1)
    )
    yield* deleteTrees(...left.map((name) => join(all, name))).pipe(logFailure("Removing a killed sandbox's folder"))
    const folder = join(all, `${process.pid}-${nonce()}`)
    yield* Effect.acquireRelease(
      onFile(folder, () => makePrivateFolder(join(folder, "sockets"))),
      () => deleteTrees(folder).pipe(logFailure("Removing a sandbox's folder"))
    )
    return folder
  })

export const prove = (surroundings: Surroundings) =>
  scratchFor(surroundings).pipe(
    Effect.mapError(({ summary }) => new NoCheckSandbox({ detail: summary })),
    Effect.flatMap((scratch) => findBackend(scratch, surroundings.bundled)),
    Effect.scoped
  )

/** Without layers, `HOME` is a folder of the tree's own, with a link to each entry of the user's. */
const linkUsersHome = (own: string) =>
  onFile(own, () => {
    for (const name of listFolder(homedir()))
      unless(["EEXIST"], () => fs.symlinkSync(join(homedir(), name), join(own, name)))
  })

/** Gives the use its home and its cache, as layers where the backend has them. */
const prepareFolders = (
  surroundings: Surroundings,
  backend: Backend,
  scratch: string,
  policy: SandboxPolicy,
  use: SandboxUse
) =>
  Effect.gen(function* () {
    const [own, warm, usersHome] = [
      toolFolders(surroundings, policy.tree),
      warmFolders(surroundings),
      realPath(homedir())
    ]
    const borrows = use.borrowsWarmCache === true && fs.existsSync(warm.cache)
    // The two kinds of home are kept apart, since an upgrade of bubblewrap changes which is used.
    const home = join(own.home, backend.hasLayers ? "layer" : "links")
    const wanted = [
      ...(use.ownHome ? [{ at: usersHome, lower: usersHome, upper: home, work: join(scratch, "home-work") }] : []),
      ...(borrows ? [{ at: own.cache, lower: warm.cache, upper: own.cache, work: join(scratch, "cache-work") }] : [])
    ]
    yield* onFile(scratch, () => wanted.flatMap(({ upper, work }) => [upper, work]).forEach(makePrivateFolder))
    // One layer can't lie inside another, as the warm home would in the user's.
    if (borrows) yield* copyInto(warm.home, own.home)
    if (backend.hasLayers) return { policy, layers: wanted }
    if (borrows) yield* copyInto(warm.cache, own.cache)
    if (!use.ownHome) return { policy, layers: [] }
    yield* linkUsersHome(home)
    const variables = { ...policy.variables, HOME: home }
    return { policy: { ...policy, writable: [...policy.writable, home], variables }, layers: [] }
  })

const proxyVariables = (port: number) => {
  const [address, direct] = [`http://127.0.0.1:${port}`, "localhost,127.0.0.1,::1"]
  const both = { HTTP_PROXY: address, HTTPS_PROXY: address, ALL_PROXY: address, NO_PROXY: direct }
  return {
    ...both,
    ...Object.fromEntries(Object.entries(both).map(([name, value]) => [name.toLowerCase(), value])),
    // These outrank a proxy in the user's own settings, which spex's proxy goes through instead.
    npm_config_proxy: address,
    npm_config_https_proxy: address,
    npm_config_noproxy: direct,
    NODE_USE_ENV_PROXY: "1"
  }
}

export const openNetwork = ({ socketsAt }: Backend, sockets: string, { hosts }: SandboxPolicy) =>
  Effect.gen(function* () {
    const { serveProxy } = yield* Effect.promise(() => import("./proxy.ts"))
    const address = socketsAt === null ? { host: "127.0.0.1", port: 0 } : { path: yield* socketPath(sockets, "proxy") }
    const { port = proxyPort, refused } = yield* serveProxy(hosts, address)
    return {
      refused,
      variables: { ...proxyVariables(port), SPEX_PROXY_SOCKET: socketsAt === null ? "" : `${socketsAt}/proxy` }
    }
  })

/** bubblewrap leaves an empty folder where it has sealed a missing path. */
const removePlaceholders = (paths: ReadonlyArray<string>) =>
  Effect.forEach(paths, (path) =>
    onFile(
      path,
      () => realPath(path) === path && unless(["ENOENT", "ENOTEMPTY", "ENOTDIR", "EACCES"], () => fs.rmdirSync(path))
    )
  ).pipe(logFailure("Removing a sandbox's placeholders"))

/** With `outer`, the backend has just been proven, and is to make a second sandbox inside this one. */
export const open = (surroundings: Surroundings, wanted: SandboxPolicy, use: SandboxUse, outer?: Backend) =>
  Effect.gen(function* () {
    const scratch = yield* scratchFor(surroundings)
    const backend = outer ?? (yield* findBackend(scratch, surroundings.bundled))
    const { policy, layers } = yield* prepareFolders(surroundings, backend, scratch, wanted, use)
    const [sockets, network] = [join(scratch, "sockets"), use.network === true]
    // A profile is text that the system interprets, so the very one that is to be used is tried too.
    if (backend.socketsAt === null) {
      yield* tryToEscape(backend.enclose({ policy, sockets, network, layers }), join(scratch, "escaped")).pipe(
        Effect.mapError((said) => new NoCheckSandbox({ detail: `${backend.program} does not work here: ${said}` }))
      )
    }
    const proxy = network ? null : yield* openNetwork(backend, sockets, policy)
    const relay =
      use.ports && !network && backend.socketsAt !== null
        ? yield* forwardPorts(sockets, backend.socketsAt, surroundings.node, use.ports)
        : ":"
    const missing = policy.agentSettings.filter((path) => entryAt(path) === null)
    yield* Effect.addFinalizer(() => removePlaceholders(missing))

    const hiddenVariables = secretsIn(process.env, policy.keptVariables)
    const variables = { ...policy.variables, ...proxy?.variables, TMPDIR: backend.tempOf(policy), SPEX_PROXY_SET: "" }
    const inside = `${markEntered}; cd "$2" || exit; . ${shellWord(`${scriptsFolder(surroundings.home)}/start.sh`)}; ${relay}; command=$1; shift 2; exec /bin/sh -c "$command" /bin/sh "$@"`
    return {
      confine: untilEntered(scratch, (command, cwd) => {
        const argv = [
          // The secrets go first, since a command can read the environment of the sandbox's own first process.
          ...["/usr/bin/env", ...hiddenVariables.flatMap((name) => ["-u", name])],
          ...backend.enclose({ policy, sockets, network, layers, holdsAnother: outer !== undefined }),
          ...["/usr/bin/env", ...Object.entries(variables).map((pair) => pair.join("="))],
          ...["/bin/sh", "-c", inside, "spex", command, cwd]
        ]
        return withoutForgeTokens(`exec ${argv.map(shellWord).join(" ")} "$@"`)
      }),
      advise: (output) =>
        adviceFor(output, {
          hosts: [...(proxy?.refused ?? [])],
          hiddenPaths: policy.hidden.filter((path) => path !== surroundings.home),
          hiddenVariables
        })
    } satisfies OpenSandbox
  })
