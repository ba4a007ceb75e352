/** The policy as a Seatbelt profile, for macOS. It has not been run there. */
import { isInside, shownInHidden } from "../../domain/sandbox/policy.ts"
import { foldersDownTo } from "../../services/index.ts"
import type { Backend, Enclosure } from "./backend.ts"

export const sandboxExec = "/usr/bin/sandbox-exec"

/** The services that programs ask for users' names, logging, notifications and the trust of certificates. */
const services = [
  ...[
    "com.apple.system.opendirectoryd.libinfo",
    "com.apple.system.opendirectoryd.membership",
    "com.apple.bsd.dirhelper"
  ],
  ...["com.apple.logd", "com.apple.system.logger", "com.apple.system.notification_center", "com.apple.trustd.agent"],
  ...["com.apple.SystemConfiguration.configd", "com.apple.FSEvents", "com.apple.PowerManagement.control"]
]

/** What any program needs. Later rules win. */
const start = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup ${services.map((name) => `(global-name "${name}")`).join(" ")})
(allow file-read*)
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (regex #"^/dev/fd/[0-9]+$"))`

const foldersAbove = (path: string) => foldersDownTo("", path).slice(1, -1)

/** Paths go in as parameters, so that no character of theirs means anything in the profile. */
export const seatbeltProfile = ({ policy, network }: Pick<Enclosure, "policy" | "network">) => {
  const paths: Array<string> = []
  const rule = (action: string, filter: string, list: ReadonlyArray<string>, within = (text: string) => text) =>
    list.length === 0
      ? []
      : [`(${action} ${list.map((path) => within(`(${filter} (param "P${paths.push(path) - 1}"))`)).join(" ")})`]
  const writable = [policy.tree, ...policy.writable]
  const sealed = [...policy.sealed, ...policy.agentSettings, ...(policy.writesTree ? [] : [policy.tree])]
  const fixed = [
    ...writable,
    ...sealed.flatMap(foldersAbove).filter((path) => writable.some((one) => isInside(path, one)))
  ]
  const rules = [
    start,
    ...rule("deny file-read*", "subpath", policy.hidden),
    ...rule("allow file-read*", "subpath", [...shownInHidden(policy), ...writable]),
    // Resolving a path looks at each folder on the way.
    ...rule("allow file-read-metadata", "literal", [
      ...new Set([...shownInHidden(policy), ...writable].flatMap(foldersAbove))
    ]),
    ...rule("allow file-write*", "subpath", writable),
    ...rule("deny file-write*", "subpath", sealed),
    ...rule("deny file-write-unlink", "literal", [...new Set(fixed)]),
    "(allow system-socket (socket-domain AF_UNIX))",
    ...rule("allow network-bind", "subpath", writable, (text) => `(local unix-socket ${text})`),
    ...rule("allow network-outbound", "subpath", writable, (text) => `(remote unix-socket ${text})`),
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    // A filter on the local address would let every connection out.
    `(allow network-outbound (remote ip "${network ? "*" : "localhost"}:*"))`,
    ...(network ? ['(allow network-outbound (literal "/private/var/run/mDNSResponder"))'] : [])
  ]
  return { text: rules.join("\n"), parameters: paths.map((path, index) => `P${index}=${path}`) }
}

export const seatbelt: Backend = {
  program: sandboxExec,
  hasLayers: false,
  socketsAt: null,
  encloseAgain: null,
  tempOf: ({ temp }) => temp,
  enclose: (enclosure) => {
    const { text, parameters } = seatbeltProfile(enclosure)
    return [sandboxExec, "-p", text, ...parameters.flatMap((one) => ["-D", one])]
  }
}

/** The smallest sandbox, for the proof. */
export const bareSeatbelt = [sandboxExec, "-p", start]
