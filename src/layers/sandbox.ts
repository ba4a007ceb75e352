/** The sandbox that checks run in, made with bubblewrap. */
import * as fs from "node:fs"
import { homedir, tmpdir } from "node:os"
import { delimiter, dirname, isAbsolute, join } from "node:path"
import { Effect } from "effect"
import { NoCheckSandbox } from "../domain/errors/index.ts"
import { withoutForgeTokens } from "../domain/forge-address.ts"
import { shellWord } from "../domain/naming.ts"
import { CheckSandbox, Installation, logFailure, Project } from "../services/index.ts"
import { realPath } from "./files.ts"
import { live } from "./live.ts"
import { listFolder, makePrivateFolder, nonce, onFile, readText, unless } from "./node/disk.ts"
import { isMountPoint } from "./node/mount-points.ts"
import { run } from "./node/run.ts"
import { deleteTrees, entryAt } from "./node/tree.ts"
import { packageCaches } from "./package-caches.ts"
import { forwardPorts } from "./port-relay.ts"
import { findOnPath } from "./process/processes.ts"

/** With no capabilities, not even root can mount anything writable again. Every process ends with the command. */
const isolation = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"],
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
]

const isInside = (path: string, folder: string) => path === folder || path.startsWith(`${folder}/`)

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

/** The new folder gets another inside it, because an agent's sandbox may take an empty one for its own and remove it. */
const reserve = (path: string) => {
  unless(["EEXIST"], () => {
    fs.mkdirSync(path)
    fs.mkdirSync(join(path, "reserved"), { recursive: true })
  })
  return entryAt(path) !== null && !isMountPoint(path)
}

/**
 * Makes a path read-only, with an empty folder in its place if it is missing. A link is left alone: a mount would show
 * the sandbox its target.
 */
const seal = (path: string) => {
  const entry = entryAt(path)
  if (!entry) return ["--tmpfs", path, "--remount-ro", path]
  return entry.isSymbolicLink() ? [] : ["--ro-bind", path, path]
}

export const CheckSandboxLive = live(
  CheckSandbox,
  Effect.map(Effect.all([Installation, Project]), ([{ home, node }, { root, commonDir, stateDir }]) => {
    const cache = join(stateDir, "check-cache")

    const findBubblewrap = (others: ReadonlyArray<string>) =>
      Effect.firstSuccessOf([
        Effect.fail("bubblewrap (bwrap) was not found"),
        ...[...others.filter((path) => fs.existsSync(path)), findOnPath("bwrap") ?? []]
          .flat()
          .reverse()
          .map((program) =>
            run([program, ...isolation, "--unshare-net", "true"]).pipe(
              Effect.mapError(({ message }) => message),
              Effect.flatMap(({ exitCode, stderr }) =>
                exitCode === 0 ? Effect.succeed(program) : Effect.fail(`${program} does not work here: ${stderr}`)
              )
            )
          )
      ]).pipe(Effect.mapError((detail) => new NoCheckSandbox({ detail })))

    const mounts = (temp: string, writable: ReadonlyArray<string>) => {
      // Sockets come and go in these folders, so they are hidden whole. What a check needs from them is shown again.
      const hidden = [tmpdir(), "/run/user", home]
        .map(realPath)
        .filter((path) => path !== "/tmp" && fs.existsSync(path))
      const isHidden = (path: string) => ["/tmp", ...hidden].some((folder) => isInside(path, folder))
      const tools = [dirname(node), ...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute)]
      const needed = [homedir(), root, commonDir, ...tools.flatMap((folder) => [dirname(folder), folder])]
      const shown = [...new Set(needed)].filter(
        (path) => isHidden(path) && !["/tmp", ...hidden].some((folder) => isInside(folder, path))
      )
      const sockets = listeningSockets().filter((path) => !isHidden(path) || shown.some((one) => isInside(path, one)))
      return [
        ...["--bind", temp, "/tmp"],
        ...hidden.flatMap((path) => ["--tmpfs", path]),
        ...shown.flatMap((path) => ["--ro-bind-try", path, path]),
        ...sockets.flatMap((path) => ["--ro-bind", "/dev/null", path]),
        ...[...writable, cache].flatMap((path) => ["--bind-try", path, path]),
        ...hidden.flatMap((path) => ["--remount-ro", path])
      ]
    }

    /** Each temp folder is named after its process, so that the folders of killed commands can be cleared away. */
    const tempForVisit = Effect.gen(function* () {
      const folder = join(stateDir, "exec")
      for (const name of yield* onFile(folder, () => listFolder(folder))) {
        if (!fs.existsSync(`/proc/${Number.parseInt(name, 10)}`))
          yield* deleteTrees(join(folder, name)).pipe(logFailure("Removing a killed command's temp folder"))
      }
      return join(folder, `${process.pid}-${nonce()}`)
    })

    return CheckSandbox.of({
      find: findBubblewrap,
      reserve: (path) => onFile(path, () => reserve(path)),
      open: (bubblewrap, visit) =>
        Effect.gen(function* () {
          const temp = visit ? yield* tempForVisit : join(stateDir, "landing", "temp")
          yield* deleteTrees(temp)
          yield* Effect.acquireRelease(
            onFile(stateDir, () => [cache, temp].forEach(makePrivateFolder)),
            () => deleteTrees(temp).pipe(logFailure("Removing a check's temp folder"))
          )
          const relay = visit?.ports ? yield* forwardPorts(temp, node, visit.ports, visit.onPort) : ":"
          return (command, { tree, access, network, live }) =>
            onFile(tree, () => {
              const { variables, prelude } = packageCaches(cache)
              const argv = [
                ...[bubblewrap, ...isolation, ...(network ? [] : ["--unshare-net"])],
                // A command that shared the user's terminal session could type into their shell.
                ...(visit ? ["--new-session"] : []),
                ...mounts(temp, [tree, ...access.writable, ...(live?.folders.slice(1) ?? [])]),
                ...(live
                  ? [...access.sealed.flatMap((path) => ["--ro-bind-try", path, path]), ...live.sealed.flatMap(seal)]
                  : []),
                ...Object.entries({ ...variables, ...access.variables, TMPDIR: "/tmp" }).flatMap((pair) => [
                  "--setenv",
                  ...pair
                ]),
                ...[
                  "--chdir",
                  live?.folders.at(-1) ?? tree,
                  "/bin/sh",
                  "-c",
                  `${prelude}; ${relay}; exec /bin/sh -c "$1"`,
                  "spex",
                  command
                ]
              ]
              return withoutForgeTokens(`exec ${argv.map(shellWord).join(" ")}`)
            })
        })
    })
  })
)
