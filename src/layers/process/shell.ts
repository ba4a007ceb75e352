import { Effect } from "effect"
import { SpawnRefused } from "../../domain/errors/index.ts"
import { detailOf, unless } from "../node/disk.ts"
import { exitCodeOf } from "../node/run.ts"
import { spawn } from "../node/spawn.ts"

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

const start = (command: string, { cwd, env }: ShellOptions) => {
  const child = spawn("/bin/sh", ["-c", watched, "spex", command], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"]
  })
  const ended = new Promise<number | Error>((resolve) => {
    child.on("error", resolve).on("exit", (code, signal) => {
      // Sent at once, since the group's id is ours only while it has members.
      unless(["ESRCH", "EPERM"], () => child.pid && process.kill(-child.pid, "SIGKILL"))
      setTimeout(() => child.stdout?.destroy(), lingerMs).unref()
      resolve(exitCodeOf(code, signal))
    })
  })
  return { child, ended, output: child.stdout?.setEncoding("utf8")[Symbol.asyncIterator]() }
}

export const runShell = (command: string, options: ShellOptions) => {
  const refused = (cause: unknown) => new SpawnRefused({ command, detail: detailOf(cause) })
  return Effect.acquireUseRelease(
    Effect.try({ try: () => start(command, options), catch: refused }),
    ({ ended, output }) =>
      Effect.gen(function* () {
        const next = Effect.promise(async () => await output?.next().catch(() => undefined))
        for (let piece = yield* next; piece?.done === false; piece = yield* next) {
          yield* options.onOutput(String(piece.value))
        }
        const result = yield* Effect.promise(() => ended)
        return typeof result === "number" ? result : yield* refused(result)
      }),
    ({ child }) =>
      Effect.gen(function* () {
        if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
          yield* options.endFamily(child.pid)
        }
        for (const stream of child.stdio) stream?.destroy()
      })
  )
}
