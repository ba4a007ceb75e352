import { Effect, type Fiber } from "effect"
import { sandboxSettingsOf } from "../../domain/config.ts"
import type { Declaration } from "../../domain/declaration.ts"
import type { Verdict } from "../../domain/record/landing-state.ts"
import type { SessionView } from "../../domain/record/view.ts"
import { fakeServerState } from "../../harnesses/codex/fake/server-state.ts"
import type { FakeProgram, ProcessInfo, WarmCache } from "../../services/index.ts"
import type { Tree } from "./repository.ts"
import { fakeGitState } from "./repository.ts"
import { fakeArchiveState, fakeRemoteState, fakeStoreState, fakeSupervisorState } from "./state.ts"

/** The state behind every fake layer. A test reads it to check, and writes it to cause a fault. */
export const makeWorld = () => {
  const interceptors = new Map<string, (call: number) => Effect.Effect<unknown>>()
  const calls: Array<string> = []
  const table = new Map<number, ProcessInfo>()
  let counter = 100

  const processes = {
    table,
    boot: "boot-1",
    /** The PID that the code under test runs as. */
    ownPid: 0,
    unreadable: new Set<number>(),
    signalled: [] as Array<number>,
    missingCommands: new Set<string>(),
    /** By PID, the detached processes of spex's own that run in this one. */
    running: new Map<number, Fiber.Fiber<unknown>>(),
    start: (name: string, parent = 1, pid = ++counter) => {
      const identity = { pid, start: String(++counter), boot: processes.boot, group: pid, session: pid }
      table.set(pid, { identity, parent, name })
      return identity
    }
  }
  processes.ownPid = processes.start("node").pid

  return {
    processes,
    store: fakeStoreState(),
    server: fakeServerState(processes),
    git: fakeGitState(),
    supervisor: fakeSupervisorState(),
    remote: fakeRemoteState(),
    archive: fakeArchiveState(),
    sandbox: { works: true, settings: sandboxSettingsOf({}), warm: null as WarmCache | null },
    /** Each shell command that has been run. */
    shellCommands: [] as Array<string>,
    /** How a shell command ends, given the files of the tree that it runs in. It may take time, or never end. */
    shell: (_command: string, _files: Tree): Effect.Effect<{ exitCode: number; output?: string }> =>
      Effect.succeed({ exitCode: 0 }),
    /** By name, the programs that can be run. */
    programs: new Map<string, FakeProgram>(),
    files: new Map<string, string>(),
    /** Each is told the path of a file that has been written. */
    fileWatchers: new Set<(path: string) => void>(),
    declarations: new Map<string, Declaration>(),
    /** By a reviewer's worktree. */
    verdicts: new Map<string, Verdict>(),
    hookFailures: [] as Array<string>,
    notifications: [] as Array<SessionView>,
    panes: new Map<string, number>(),
    nextId: () => `${(++counter).toString(16).padStart(6, "a")}00-0000-4000-8000-000000000000`,

    /** The names of the operations that have run, such as `store.commit` and `thread/read`. */
    calls,
    /** Runs an effect just before each later call of an operation. It is told which call that is, from 1. */
    before: (operation: string, effect: (call: number) => Effect.Effect<unknown>) => {
      let seen = 0
      interceptors.set(operation, () => effect(++seen))
    },
    step: (operation: string) =>
      Effect.suspend(() =>
        Effect.asVoid(interceptors.get(operation)?.(calls.push(operation)) ?? Effect.sync(() => calls.push(operation)))
      )
  }
}

export type World = ReturnType<typeof makeWorld>
