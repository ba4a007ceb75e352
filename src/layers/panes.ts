import { Effect } from "effect"
import { CommandMissing, SpawnRefused } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import { fingerprint, shellWord } from "../domain/naming.ts"
import { Installation, logFailure, Panes, ProcessProbe, Project } from "../services/index.ts"
import { live } from "./live.ts"
import { neutralEnvironment } from "./node/environment.ts"
import { run } from "./node/run.ts"
import { findOnPath } from "./process/processes.ts"

/** tmux would otherwise hold each Escape, which interrupts the agent, for half a second. */
const options = Object.entries({
  "escape-time": "10",
  mouse: "on",
  "status-left": " spex #{=6:session_name}",
  "status-left-length": "20",
  "status-right": "Ctrl-b d leaves it running ",
  "window-status-current-format": ""
}).flatMap((option) => ["set-option", "-g", ...option, ";"])

export const PanesLive = live(
  Panes,
  Effect.map(Effect.all([Installation, Project, ProcessProbe]), ([{ home }, { stateDir }, probe]) => {
    // A named socket lies in tmux's own private folder, whose path is short. The user's tmux.conf could run anything.
    const tmux = ["tmux", "-u", "-L", `spex-${fingerprint(stateDir)}`, "-f", "/dev/null"]
    const ask = (...args: ReadonlyArray<string>) =>
      run([...tmux, ...args], { cwd: stateDir, env: neutralEnvironment({ SPEX_HOME: home }) })
    const close = (sessionId: SessionId) =>
      ask("kill-session", "-t", `=${sessionId}`).pipe(logFailure("Closing a pane"))
    const refused = (detail: string) => new SpawnRefused({ command: "tmux", detail })

    return Panes.of({
      require: Effect.suspend(() => (findOnPath("tmux") ? Effect.void : new CommandMissing({ command: "tmux" }))),
      open: (sessionId, argv, cwd) =>
        Effect.gen(function* () {
          yield* close(sessionId)
          // One quoted string: tmux reads an argument that ends in `;` as a separator, and expands formats in `-c`.
          const script = `cd ${shellWord(cwd)} && exec ${argv.map(shellWord).join(" ")}`
          const created = yield* ask(
            ...options,
            ...["new-session", "-d", "-s", sessionId, "-P", "-F", "#{pane_pid}", "/bin/sh", "-c", script]
          ).pipe(
            Effect.mapError((error) => refused(error.message)),
            Effect.filterOrFail(
              ({ exitCode }) => exitCode === 0,
              ({ stderr }) => refused(stderr)
            ),
            // A tmux server whose last pane was just closed refuses clients while it exits.
            Effect.tapError(() => Effect.sleep(100)),
            Effect.retry({ times: 2 })
          )
          // Until it has called setsid, the pane's process is still in the tmux server's group.
          const pane = yield* probe
            .inspect(Number(created.stdout))
            .pipe(
              Effect.delay(5),
              Effect.repeat({ until: (info) => info === null || info.identity.group === info.identity.pid, times: 400 })
            )
          return pane?.identity ?? (yield* refused(`"${argv[0]}" ended at once in its pane`))
        }),
      close,
      attachCommand: (sessionId) => [...tmux, "attach-session", "-t", `=${sessionId}`]
    })
  })
)
