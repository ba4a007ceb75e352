/** What the policy needs to know of this machine. */

import * as fs from "node:fs"
import { homedir } from "node:os"
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path"
import type { Context } from "effect"
import { Effect } from "effect"
import type { Launcher } from "../../domain/record/launcher.ts"
import { isLoopback, partsOf } from "../../domain/sandbox/hosts.ts"
import type { AgentFolder, SandboxSettings } from "../../domain/sandbox/policy.ts"
import { isInside, isPathToExpose } from "../../domain/sandbox/policy.ts"
import { credentialStores, matchesName } from "../../domain/sandbox/secrets.ts"
import { projectFile } from "../../domain/state-paths.ts"
import type { Harness, Installation } from "../../services/index.ts"
import { realPath } from "../files.ts"
import { listFolder, onFile, readText, readUntrusted } from "../node/disk.ts"
import { entryAt } from "../node/tree.ts"
import { findOnPath } from "../process/processes.ts"

/** Real paths, as a sandbox can't hide a link. A path that the user can't reach needs no hiding. */
const present = (paths: ReadonlyArray<string>) => [
  ...new Set(paths.flatMap((path) => (fs.existsSync(path) ? [fs.realpathSync.native(path)] : [])))
]

const settingsFolders = () => [...new Set([join(homedir(), ".config"), process.env.XDG_CONFIG_HOME || []].flat())]

/** Variables that move a store of credentials. */
const movedBy = [
  "GNUPGHOME",
  "GH_CONFIG_DIR",
  "AWS_SHARED_CREDENTIALS_FILE",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "KUBECONFIG",
  "NETRC"
]

export const credentialsHere = (rows: ReadonlyArray<Harness>) =>
  present([
    ...credentialStores(homedir(), settingsFolders()),
    ...movedBy.flatMap((name) => process.env[name]?.split(delimiter).filter(isAbsolute) ?? []),
    ...rows.flatMap(({ surface: { userFolder } }) => [
      ...(userFolder.filesBeside ?? []).map((name) => join(homedir(), name)),
      ...(userFolder.filesInSettings ?? []).flatMap((name) => settingsFolders().map((folder) => join(folder, name)))
    ])
  ]).filter((path) => !isInside(realPath(homedir()), path) && !path.startsWith("/dev/"))

/**
 * Each agent's folder: the usual one, and any that a variable or the session's launcher names. Only the session's own
 * agent has any use for what is in its folder, and each path that is told apart slows every command.
 */
export const agentFoldersHere = (rows: ReadonlyArray<Harness>, launcher: Launcher | null): ReadonlyArray<AgentFolder> =>
  [...new Set(rows.map(({ surface }) => surface))].flatMap((surface) => {
    const { variable, below = "", usual, secrets } = surface.userFolder
    const moved = variable && process.env[variable]
    const isOwn = rows.some((row) => row.id === launcher?.harness && row.surface === surface)
    const named = [join(homedir(), usual), moved && join(moved, below), isOwn && launcher?.settings.home]
    return present(named.flatMap((path) => path || [])).map((path) => ({
      path,
      expected: secrets.flatMap((name) => (name.includes("*") ? [] : [join(path, name)])),
      shown: (isOwn ? listFolder(path) : []).flatMap((name) => (matchesName(secrets, name) ? [] : [join(path, name)]))
    }))
  })

/** What a worker has to read in order to commit and declare: git's settings, spex, its Node, and the project's name. */
export const neededHere = ({ home, node, entry }: Context.Tag.Service<Installation>, stateDir: string) => [
  join(homedir(), ".gitconfig"),
  ...["config", "ignore", "attributes"].map((name) => join(homedir(), ".config/git", name)),
  join(home, "bin"),
  join(home, "cache"),
  dirname(entry),
  // Node may have libraries beside its `bin` folder, but a Node in `~/bin` must not open up the whole home.
  node,
  join(dirname(dirname(node)), "lib"),
  projectFile(stateDir)
]

/** What the store holds of prompts, conversations, logs and other projects, whether or not it has been made yet. */
export const privateInStore = (home: string, stateDir: string) => [
  ...["sessions", "runs", "closed", "damaged", "jobs", "uploads", "queue", "server"].map((name) =>
    join(stateDir, name)
  ),
  ...listFolder(stateDir).flatMap((name) => (name.startsWith("notify.") ? [join(stateDir, name)] : [])),
  ...listFolder(dirname(stateDir)).flatMap((name) =>
    name === basename(stateDir) ? [] : [join(dirname(stateDir), name)]
  ),
  ...["kept", "hook-failures.log"].map((name) => join(home, name))
]

export const withRealPaths = (settings: SandboxSettings): SandboxSettings => ({
  ...settings,
  expose: settings.expose.map((entry) =>
    isPathToExpose(entry) ? realPath(resolve(entry.replace(/^~/, homedir()))) : entry
  )
})

export const mayUsePnpm = (root: string) =>
  fs.existsSync(join(root, "pnpm-lock.yaml")) ||
  (!fs.existsSync(join(root, "package-lock.json")) && findOnPath("pnpm") !== undefined)

/** The user's `.netrc` is hidden, but Go, uv and pip look there for a registry's login. */
export const registryLoginsFor = (hosts: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const file = process.env.NETRC || join(homedir(), ".netrc")
    const text = yield* onFile(file, () => readUntrusted(realPath(file), 2 ** 20))
    if (text === null) return ""
    const { netrcFor } = yield* Effect.promise(() => import("../../formats/registry-settings.ts"))
    return netrcFor(
      text,
      hosts.map((host) => partsOf(host).name)
    )
  })

/** Going by `/etc/hosts`, since asking a name server would slow every turn. */
export const withLocalAddresses = (hosts: ReadonlyArray<string>) => {
  const lines = (readText("/etc/hosts") ?? "")
    .replace(/#.*/g, "")
    .split("\n")
    .map((line) => line.trim().toLowerCase().split(/\s+/))
  const addresses = hosts.map(partsOf).flatMap(({ name, port }) => {
    const listed = lines.flatMap(([address = "", ...names]) =>
      names.includes(name) && isLoopback(address) ? [address] : []
    )
    const all = name.endsWith(".localhost") ? ["127.0.0.1"] : listed
    return all.map((address) => (port === null ? address : `${address}:${port}`))
  })
  return [...new Set([...hosts, ...addresses])]
}

/** Splits a hidden folder into its entries wherever something below it may be read. `later` are entries yet to be made. */
export const splitAround = (
  path: string,
  shown: ReadonlyArray<string>,
  later: ReadonlyArray<string>
): ReadonlyArray<string> => {
  if (shown.includes(path)) return []
  if (!shown.some((one) => isInside(one, path))) return entryAt(path)?.isSymbolicLink() ? present([path]) : [path]
  const entries = [...listFolder(path).map((name) => join(path, name)), ...later.filter((one) => dirname(one) === path)]
  return [...new Set(entries)]
    .filter((entry) => !entry.endsWith(".tmp"))
    .flatMap((entry) => splitAround(entry, shown, later))
}
