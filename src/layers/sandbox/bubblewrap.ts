/** The policy as bubblewrap's arguments, for Linux. */

import * as fs from "node:fs"
import { homedir, tmpdir } from "node:os"
import { delimiter, dirname, isAbsolute } from "node:path"
import { appArmorRemedy, looksLikeAppArmor } from "../../domain/sandbox/advice.ts"
import { isInside } from "../../domain/sandbox/policy.ts"
import { realPath } from "../files.ts"
import { readText } from "../node/disk.ts"
import { entryAt } from "../node/tree.ts"
import type { Backend, Enclosure } from "./backend.ts"
import { socketsAt } from "./scripts.ts"

/**
 * With no capabilities, not even root can mount anything writable again. Every process ends with the command, and none
 * shares the user's terminal session, through which it could type into their shell.
 */
const apart = [
  "--unshare-user",
  "--unshare-pid",
  "--unshare-ipc",
  "--cap-drop",
  "ALL",
  "--die-with-parent",
  "--new-session"
]
const isolation = [...apart, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]

/** Root can make no sandbox inside another as itself, and no new `/proc` there. The outer one's processes stay closed to it. */
const isRoot = () => process.getuid?.() === 0

/**
 * The Unix sockets to hide. A read-only mount doesn't stop a connection, and their servers run commands: Docker, D-Bus,
 * tmux, the agent.
 */
const listeningSockets = () =>
  [...new Set(readText("/proc/net/unix")?.match(/(?<=^(\S+ +){7})\/.*/gm))]
    .filter((path) => entryAt(path)?.isSocket())
    .map(realPath)
    // Host and user names are resolved through these sockets, so they stay.
    .filter((path) => !/^\/run\/(nscd|systemd\/resolve)\//.test(path))

type Mount = readonly [path: string, kind: "hide" | "read" | "write" | "layer", args: ReadonlyArray<string>]

const read = (path: string): Mount => [path, "read", ["--ro-bind-try", path, path]]

/** A link stays a link, since a mount would show its target, which may be hidden. */
const show = (path: string, isInEmptyFolder: boolean): ReadonlyArray<Mount> => {
  if (!entryAt(path)?.isSymbolicLink()) return [read(path)]
  return isInEmptyFolder ? [[path, "read", ["--symlink", fs.readlinkSync(path), path]]] : []
}

const hide = (path: string): ReadonlyArray<Mount> => {
  const entry = entryAt(path)
  return entry === null
    ? []
    : [[path, "hide", entry.isDirectory() ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path]]]
}

/**
 * Makes a path read-only, with an empty folder in its place if it is missing. A link is left alone: a mount would show
 * the sandbox its target.
 */
const seal = (path: string): ReadonlyArray<Mount> => {
  const entry = entryAt(path)
  if (entry === null) return [[path, "hide", ["--tmpfs", path]]]
  return entry.isSymbolicLink() ? [] : [read(path)]
}

/** The innermost of these mounts that holds a path. */
const around = (mounts: ReadonlyArray<Mount>, path: string) =>
  mounts
    .filter(([folder]) => isInside(path, folder))
    .sort(([a], [b]) => a.length - b.length)
    .at(-1)

const mountsFor = ({ policy, layers }: Enclosure) => {
  // Sockets come and go in these folders, so they are hidden whole. The programs that the user keeps there are shown again.
  const sharedFolders = [tmpdir(), "/run/user"].map(realPath).filter((path) => path !== "/tmp")
  const programs = [dirname(process.execPath), ...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute)]
  const covering: ReadonlyArray<Mount> = [
    ["/tmp", "hide", ["--bind", policy.temp, "/tmp"]],
    ...[...sharedFolders, ...policy.hidden].flatMap(hide),
    ...layers.map(
      ({ at, lower, upper, work }): Mount => [at, "layer", ["--overlay-src", lower, "--overlay", upper, work, at]]
    )
  ]
  const isCovered = (path: string) =>
    !covering.some(([folder]) => folder === path) && around(covering, path) !== undefined
  const inSharedFolder = [homedir(), ...programs.flatMap((folder) => [dirname(folder), folder])].filter(
    (path) => isCovered(path) && ["/tmp", ...sharedFolders].includes(around(covering, path)?.[0] ?? "")
  )
  const open: ReadonlyArray<Mount> = [
    ...covering,
    ...[...new Set([...inSharedFolder, ...[...policy.readable, ...policy.shown].filter(isCovered)])].flatMap((path) =>
      show(path, policy.shown.includes(path) && policy.hidden.includes(dirname(path)))
    ),
    ...(policy.writesTree ? [] : [read(policy.tree)]),
    ...[...(policy.writesTree ? policy.folders : []), ...policy.writable]
      .filter((path) => !layers.some(({ at }) => at === path))
      .map((path): Mount => [path, "write", ["--bind-try", path, path]])
  ]
  const sockets = listeningSockets().filter(
    (path) => !policy.readable.includes(path) && (around(open, path)?.[1] ?? "read") === "read"
  )
  const all = [
    ...open,
    ...sockets.flatMap(hide),
    ...policy.sealed.map(read),
    ...policy.agentSettings.filter((path) => policy.writesTree || !isInside(path, policy.tree)).flatMap(seal)
  ]
  return [
    // A folder is mounted before what lies in it.
    ...all.toSorted(([a], [b]) => a.length - b.length).flatMap(([, , args]) => args),
    ...all.flatMap(([path, , [flag]]) => (flag === "--tmpfs" ? ["--remount-ro", path] : []))
  ]
}

export const bubblewrap = (program: string, hasLayers: boolean): Backend => ({
  program,
  hasLayers,
  socketsAt,
  tempOf: () => "/tmp",
  enclose: (enclosure) => [
    ...[program, ...isolation, ...(enclosure.network ? [] : ["--unshare-net"])],
    ...(enclosure.holdsAnother && isRoot() ? ["--uid", "1000"] : []),
    ...[...mountsFor(enclosure), "--ro-bind", enclosure.sockets, socketsAt]
  ],
  encloseAgain: (sockets, hidden) => [
    ...[program, ...apart, "--unshare-net", "--dev-bind", "/", "/", "--dev", "/dev"],
    ...(isRoot() ? [] : ["--proc", "/proc"]),
    ...["--ro-bind", sockets, socketsAt, ...hidden.flatMap(hide).flatMap(([, , args]) => args)]
  ]
})

/** The smallest sandbox, for the proof. With `layer` as two empty folders, the home folder gets a layer. */
export const bareBubblewrap = (program: string, layer: readonly [string, string] | null) => [
  ...[program, ...isolation, "--unshare-net"],
  ...(layer === null ? [] : ["--overlay-src", realPath(homedir()), "--overlay", ...layer, "/mnt"])
]

const isRestrictedByAppArmor = (said: string) =>
  looksLikeAppArmor(said) || readText("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")?.trim() === "1"

/** Why bubblewrap failed with these words, and what to do about it. */
export const bubblewrapProblem = (program: string, said: string) =>
  isRestrictedByAppArmor(said)
    ? `AppArmor keeps ${program} from making one (${said.trim()}). ${appArmorRemedy}`
    : `${program} does not work here: ${said.trim()}`
