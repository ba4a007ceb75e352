import * as fs from "node:fs"
import { delimiter, dirname, isAbsolute, resolve } from "node:path"
import { Effect } from "effect"
import { CommandMissing, ProcessUnproven, SpawnRefused } from "../../domain/errors/index.ts"
import type { ProcessIdentity } from "../../domain/process.ts"
import { workerScriptIn } from "../../domain/state-paths.ts"
import { type DetachedSpawn, Installation, logFailure, Processes, ProcessProbe, Project } from "../../services/index.ts"
import { isInPlace } from "../installation.ts"
import { live } from "../live.ts"
import { keepErrors, startChild } from "../node/child.ts"
import { detailOf, makePrivateFolder, onFile, openForScope, unless } from "../node/disk.ts"
import { forgeTokens, neutralEnvironment } from "../node/environment.ts"
import { run } from "../node/run.ts"
import { readInput } from "../node/stdio.ts"
import { runShell } from "./shell.ts"

export const isProgram = (path: string) =>
  unless(["ENOENT", "ENOTDIR", "EACCES", "ELOOP", "ENAMETOOLONG"], () => {
    fs.accessSync(path, fs.constants.X_OK)
    return fs.statSync(path).isFile()
  }) === true

/** Relative `PATH` entries are skipped: they would find a program that a repository supplies. */
export const findOnPath = (name: string) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => resolve(folder, name))
    .find(isProgram)

/**
 * The shell waits for a line, and for as many seconds as that says, and then becomes the program, keeping its PID. If we
 * die first, it reads EOF and exits.
 */
const gate = 'read -r seconds || exit; [ "$seconds" = 0 ] || sleep "$seconds"; exec "$@" </dev/null'

const spawnGated = ({ argv, cwd, env, stdout, stderr }: DetachedSpawn, home: string) =>
  Effect.gen(function* () {
    yield* onFile(stdout, () => makePrivateFolder(dirname(stdout)))
    const { process: child } = yield* startChild(["/bin/sh", "-c", gate, "spex", ...argv], {
      cwd,
      env: neutralEnvironment({ SPEX_HOME: home, PWD: cwd, ...env }),
      detached: true,
      stdio: ["pipe", yield* openForScope(stdout, "a"), yield* openForScope(stderr, "a")]
    })
    child.unref()
    return child
  }).pipe(Effect.scoped)

export const ProcessesLive = live(
  Processes,
  Effect.gen(function* () {
    const probe = yield* ProcessProbe
    const { home, node, entry } = yield* Installation
    const { root } = yield* Project

    const living = (identities: ReadonlyArray<ProcessIdentity>) =>
      Effect.filter(identities, (identity) => Effect.map(probe.verify(identity), (verdict) => verdict !== "dead"))

    /** Signals each process by its own PID, just after proving it. Gives those that outlast the grace. */
    const signal = (roots: ReadonlyArray<ProcessIdentity>, name: NodeJS.Signals, graceMs: number) =>
      Effect.gen(function* () {
        const found = [...roots, ...(yield* Effect.forEach(roots, probe.family)).flat()]
        const targets = [...new Map(found.map((identity) => [identity.pid, identity])).values()]
        for (const target of targets) {
          if ((yield* probe.verify(target)) === "alive")
            unless(["ESRCH", "EPERM"], () => process.kill(target.pid, name))
        }
        let left = yield* living(targets)
        for (let waited = 0; left.length > 0 && waited < graceMs; waited += 20) {
          left = yield* Effect.delay(living(left), 20)
        }
        return left
      })

    const notStarted = (argv: ReadonlyArray<string>) => (cause: Error) =>
      new SpawnRefused({ command: argv.slice(0, 2).join(" "), detail: cause.message, cause })

    const ownCommand = Effect.sync(() => (isInPlace({ node, entry }) ? [node, entry] : [workerScriptIn(home)]))

    const loadSelf = (args: ReadonlyArray<string>) =>
      Effect.gen(function* () {
        const [argv, env] = [[...(yield* ownCommand), ...args], neutralEnvironment({ SPEX_HOME: home })]
        const start = startChild(argv, { cwd: root, env, stdio: ["pipe", "ignore", "pipe"] })
        const child = yield* Effect.acquireRelease(Effect.mapError(start, notStarted(argv)), ({ end }) => end)
        const stderr = keepErrors(child)
        return Effect.sync(() => child.process.stdin?.end("\n")).pipe(
          Effect.zipRight(child.closed),
          Effect.map((exitCode) => ({ exitCode, stderr: stderr() })),
          Effect.ensuring(child.end)
        )
      })

    const terminate = (identities: ReadonlyArray<ProcessIdentity>) =>
      Effect.gen(function* () {
        const [survivor] = yield* signal(yield* signal(identities, "SIGTERM", 3000), "SIGKILL", 3000)
        if (survivor === undefined) return
        yield* new ProcessUnproven({ what: `process ${survivor.pid}`, detail: "it could not be ended" })
      })

    return Processes.of({
      newId: Effect.sync(() => crypto.randomUUID()),
      ownCommand,
      resolve: ([command = "", ...args]) =>
        Effect.suspend(() => {
          const path = command.includes("/") ? [resolve(root, command)].find(isProgram) : findOnPath(command)
          return path === undefined ? new CommandMissing({ command }) : Effect.succeed([path, ...args])
        }),
      run: (argv, options) =>
        Effect.mapError(run(argv, { ...options, env: neutralEnvironment({ SPEX_HOME: home }) }), notStarted(argv)),
      shell: (command, options) =>
        runShell(command, {
          ...options,
          env: neutralEnvironment({ ...forgeTokens(), SPEX_HOME: home, PWD: options.cwd, ...options.env }),
          endFamily: (pid) =>
            Effect.tap(probe.inspect(pid), (info) => info && terminate([info.identity])).pipe(
              logFailure(`Ending "${command}"`)
            )
        }),
      loadSelf,
      cue: readInput("-", "cue", 2 ** 20).pipe(Effect.match({ onSuccess: Boolean, onFailure: () => false })),
      spawnDetached: (request, record) => {
        const refused = (cause: unknown) =>
          new SpawnRefused({ command: request.argv[0] ?? "", detail: detailOf(cause), cause })
        return Effect.acquireUseRelease(
          Effect.mapError(spawnGated(request, home), refused),
          (child) =>
            Effect.gen(function* () {
              const info = yield* probe.inspect(child.pid ?? 0)
              if (info === null) return yield* refused("its shell ended at once")
              const result = yield* record(info.identity)
              yield* Effect.async<void>(
                (resume) => void child.stdin?.write(`${(request.delayMs ?? 0) / 1000}\n`, () => resume(Effect.void))
              )
              return result
            }).pipe(Effect.uninterruptible),
          (child) => Effect.sync(() => child.stdin?.destroy())
        )
      },
      terminate
    })
  })
)
