import * as fs from "node:fs"
import { basename, join } from "node:path"
import { Effect } from "effect"
import { SpawnRefused } from "../domain/errors/index.ts"
import { AgentHost, type Hosted, type HostedSpawn } from "../services/index.ts"
import { realPath } from "./files.ts"
import { live } from "./live.ts"
import { keepErrors, startChild } from "./node/child.ts"
import { listFolder, onFile } from "./node/disk.ts"
import { neutralEnvironment } from "./node/environment.ts"
import { lineSplitter } from "./node/lines.ts"
import { isMountPoint } from "./node/mount-points.ts"

/** A helper that outlives a killed program can hold its output open. */
const lastLinesMs = 500

const start = ({ argv, cwd, env }: HostedSpawn, onLine: (line: string) => void) =>
  Effect.acquireRelease(
    startChild(argv, { cwd, env: neutralEnvironment({ PWD: cwd, ...env }), stdio: "pipe" }),
    ({ end, process }) =>
      Effect.map(end, () => {
        for (const stream of process.stdio) stream?.destroy()
      })
  ).pipe(
    Effect.mapError((cause) => new SpawnRefused({ command: argv[0] ?? "", detail: cause.message, cause })),
    Effect.map((child): Hosted => {
      const errors = keepErrors(child, 2000)
      child.process.stdout?.on("data", lineSplitter(onLine))
      const ended = Effect.race(child.closed, Effect.zipLeft(child.exited, Effect.sleep(lastLinesMs)))
      return {
        pid: child.process.pid ?? 0,
        writeLine: (line) => Effect.sync(() => void child.process.stdin?.write(`${line}\n`)),
        exited: Effect.map(ended, (exitCode) => ({ exitCode, errors: errors().trim() })),
        end: child.end
      }
    })
  )

export const AgentHostLive = live(
  AgentHost,
  Effect.succeed(
    AgentHost.of({
      start,
      removeMountPoints: (folder) =>
        onFile(folder, () => {
          if (realPath(folder) !== folder) return
          // Only settings are protected, and those have a hidden name or lie in a hidden folder.
          const names = listFolder(folder).filter((name) => name.startsWith(".") || basename(folder).startsWith("."))
          for (const path of names.map((name) => join(folder, name)).filter(isMountPoint))
            fs.rmSync(path, { force: true })
        })
    })
  )
)
