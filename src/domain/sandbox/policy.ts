/** What a session's code may write, read and reach. Every sandbox is a translation of this one policy. */

import { Schema } from "effect"
import { verdictFolder } from "../state-paths.ts"
import { isAddress, isLoopback, partsOf } from "./hosts.ts"

const Text = Schema.String
const Texts = Schema.Array(Text)

/** Every path is real and absolute. It is stored for the hooks and servers that an agent starts. */
export const SandboxPolicy = Schema.Struct({
  tree: Text,
  /** False for a reviewer's tree. */
  writesTree: Schema.Boolean,
  /** From the tree down to where commands run. None of these folders may be moved. */
  folders: Texts,
  /** For tools' caches and state. `setup` and the worker have it at the same path. */
  cache: Text,
  temp: Text,
  /** The git folder, the cache and the temp folder. With the tree, these are all that can be written. */
  writable: Texts,
  /** The files in those folders that tell git what to run. They stay read-only. */
  sealed: Texts,
  /** Where the agent looks for programs to run. Its own sandbox keeps these read-only, and so must any other. */
  agentSettings: Texts,
  /** Nothing in these can be read, except what is writable, `readable` or `shown`. */
  hidden: Texts,
  /** What git and spex need to read, and what the user exposes. */
  readable: Texts,
  /** The entries of the agents' own folders that spex has no reason to hide. The user's own limits may still. */
  shown: Texts,
  variables: Schema.Record({ key: Text, value: Text }),
  /** Variables that stay although they look secret. */
  keptVariables: Texts,
  hosts: Texts,
  /** The hooks and MCP servers that the user lets run with their own rights. */
  unconfined: Texts,
  /** False frees what a person asks for by hand, and `setup` on code that a person has accepted. */
  checkSandbox: Schema.Boolean
})
export type SandboxPolicy = typeof SandboxPolicy.Type

/** The user's own settings for the sandbox. */
export const SandboxSettings = Schema.Struct({
  hosts: Texts,
  registries: Schema.Boolean,
  expose: Texts,
  unconfined: Texts,
  checkSandbox: Schema.Boolean
})
export type SandboxSettings = typeof SandboxSettings.Type

/** The package registries in use, and the variables that hold their logins. */
export const Registries = Schema.Struct({ hosts: Texts, logins: Texts })
export type Registries = typeof Registries.Type

/** An agent's own folder. It is hidden but for `shown`, the entries that hold no login and no conversation. */
export interface AgentFolder {
  readonly path: string
  readonly shown: ReadonlyArray<string>
  /** Secret entries that the agent may not have made yet. */
  readonly expected: ReadonlyArray<string>
}

export interface Facts {
  readonly tree: string
  readonly isReviewers: boolean
  readonly folders: ReadonlyArray<string>
  readonly cache: string
  readonly temp: string
  readonly git: {
    readonly writable: ReadonlyArray<string>
    readonly sealed: ReadonlyArray<string>
    readonly readable: ReadonlyArray<string>
    readonly variables: Readonly<Record<string, string>>
  }
  /** The names that the session's agent takes its settings from, in any folder that it works in. */
  readonly agentNames: ReadonlyArray<string>
  readonly agentFolders: ReadonlyArray<AgentFolder>
  readonly store: string
  /** The credentials that this machine has. */
  readonly credentials: ReadonlyArray<string>
  /** spex itself, and git's settings. */
  readonly needed: ReadonlyArray<string>
  readonly variables: Readonly<Record<string, string>>
  /** With the paths in `expose` made real. */
  readonly settings: SandboxSettings
  readonly registries: Registries
}

export const isInside = (path: string, folder: string) => path === folder || path.startsWith(`${folder}/`)

export const isPathToExpose = (entry: string) => /^(\/|~(\/|$))/.test(entry)

const distinct = (...lists: ReadonlyArray<ReadonlyArray<string>>) => [...new Set(lists.flat())]

export const reachOf = ({ hosts, registries, expose }: SandboxSettings, found: Registries): Registries => ({
  hosts: distinct(
    registries ? found.hosts : [],
    hosts.map((host) => host.toLowerCase())
  ),
  logins: distinct(
    registries ? found.logins : [],
    expose.filter((entry) => !isPathToExpose(entry))
  )
})

/** Tells the sandbox's start-up script which hosts need more than the proxy's variables. */
export const hostVariables = (hosts: ReadonlyArray<string>) => {
  const onLoopback = hosts.filter((host) => isLoopback(partsOf(host).name) && partsOf(host).port !== null)
  return {
    SPEX_LOOPBACK_HOSTS: onLoopback.join(" "),
    SPEX_PROXIED_ADDRESSES: hosts
      .filter((host) => isAddress(partsOf(host).name) && !onLoopback.includes(host))
      .join(" ")
  }
}

export const policyOf = (facts: Facts): SandboxPolicy => {
  const { tree, folders, cache, temp, git, agentFolders, settings } = facts
  const { hosts, logins } = reachOf(settings, facts.registries)
  const exposed = settings.expose.filter(isPathToExpose)
  const secret = distinct(
    facts.credentials,
    agentFolders.map(({ path }) => path)
  )
  return {
    tree,
    writesTree: !facts.isReviewers,
    folders,
    cache,
    temp,
    writable: [...git.writable, cache, temp, ...(facts.isReviewers ? [verdictFolder(tree)] : [])],
    sealed: git.sealed,
    agentSettings: [
      ...folders.slice(1).map((folder) => `${folder}/.git`),
      // An agent also reads settings from what it takes for the main checkout, which is the git folder.
      ...[...folders, ...git.writable.slice(0, 1)].flatMap((folder) =>
        facts.agentNames.map((name) => `${folder}/${name}`)
      )
    ],
    hidden: [facts.store, ...secret.filter((path) => !exposed.some((shown) => isInside(path, shown)))],
    readable: distinct(git.readable, facts.needed, exposed),
    shown: agentFolders.flatMap(({ shown }) => shown),
    variables: {
      ...facts.variables,
      ...git.variables,
      TMPDIR: temp,
      ...hostVariables(hosts)
    },
    keptVariables: logins,
    hosts,
    unconfined: settings.unconfined,
    checkSandbox: settings.checkSandbox
  }
}

/** The paths that can be read although they lie in a hidden folder. */
export const shownInHidden = ({ hidden, readable, shown }: SandboxPolicy) =>
  [...readable, ...shown].filter((path) => hidden.some((folder) => isInside(path, folder)))
