import { Effect } from "effect"
import { SpawnRefused } from "../../domain/errors/index.ts"
import type { Child } from "../node/child.ts"
import { startChild } from "../node/child.ts"
import { unless } from "../node/disk.ts"

/** A watcher in the command's process group holds a pipe from us, and kills the group when the pipe closes. */
const watched = '( (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & ); exec /bin/sh -c "$1" 2>&1 3<&-'

/** How long a process that left the group may keep the output open after the command has ended. */
const lingerMs = 2000

interface ShellOptions {
  readonly cwd: string
  readonly env: NodeJS.ProcessEnv
  readonly onOutput: (text: string) => Effect.Effect<void>
  /** Ends a running command gently, with any descendants outside its group. */
  readonly endFamily: (pid: number) => Effect.Effect<void>
}

/** The group is signalled as soon as the command exits, since the group's id is ours only while it has members. */
const endGroupOnExit = ({ process: child }: Child) =>
  child.on("exit", () => {
    unless(["ESRCH", "EPERM"], () => child.pid && process.kill(-child.pid, "SIGKILL"))
    setTimeout(() => child.stdout?.destroy(), lingerMs).unref()
  })

export const runShell = (command: string, { cwd, env, onOutput, endFamily }: ShellOptions) =>
  Effect.acquireUseRelease(
    startChild(["/bin/sh", "-c", watched, "spex", command], {
      cwd,
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore", "pipe"]
    }).pipe(
      Effect.tap(endGroupOnExit),
      Effect.mapError((cause) => new SpawnRefused({ command, detail: cause.message, cause }))
    ),
    (child) =>
      Effect.gen(function* () {
        const output = child.process.stdout?.setEncoding("utf8")[Symbol.asyncIterator]()
        const next = Effect.promise(async () => await output?.next().catch(() => undefined))
        for (let piece = yield* next; piece?.done === false; piece = yield* next) yield* onOutput(String(piece.value))
        return yield* child.exited
      }),
    ({ process: child }) =>
      Effect.gen(function* () {
        if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) yield* endFamily(child.pid)
        for (const stream of child.stdio) stream?.destroy()
      })
  )
