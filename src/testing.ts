/** Fakes of every service, for running spex's programs in memory. */

import { type Context, Effect, Layer } from "effect"
import type { Declaration } from "./domain/declaration.ts"
import { taxonomy } from "./domain/errors/index.ts"
import { errorLine } from "./domain/errors/transfer.ts"
import type { HookEventName } from "./domain/hook.ts"
import { hookCommand } from "./domain/hook-command.ts"
import type { Verdict } from "./domain/record/landing-state.ts"
import { projectFile } from "./domain/state-paths.ts"
import type { FakeTurn } from "./harnesses/claude/fake.ts"
import { installFakeClaude } from "./harnesses/claude/fake.ts"
import { HarnessesLive, registry } from "./harnesses/registry.ts"
import { installFakeZcode } from "./harnesses/zcode/fake.ts"
import { AppServerFake } from "./layers/fake/app-server.ts"
import { ArchiveFake } from "./layers/fake/archive.ts"
import { ImagesFake, PortsFake } from "./layers/fake/belongings.ts"
import { ForgeFake, RemotesFake } from "./layers/fake/forge.ts"
import { GitFake } from "./layers/fake/git.ts"
import { FailureLogFake, HookPlaneFake } from "./layers/fake/hook-plane.ts"
import { LandingFake } from "./layers/fake/landing.ts"
import { ProcessesFake, ProcessProbeFake, type RunSelf } from "./layers/fake/processes.ts"
import { AgentHostFake, EventPlaneFake, fakeRunState, StraysFake } from "./layers/fake/runs.ts"
import { SandboxFake } from "./layers/fake/sandbox.ts"
import { SessionStoreFake } from "./layers/fake/session-store.ts"
import { SupervisorFake } from "./layers/fake/supervisor.ts"
import { FilesFake, fakeProject, NotifierFake, PanesFake, ProjectFake } from "./layers/fake/surroundings.ts"
import { makeWorld, type World } from "./layers/fake/world.ts"
import type { Services } from "./live.ts"
import { manifestFile } from "./programs/config/manifest.ts"
import { harnessOf } from "./programs/harness/registry.ts"
import { makeAgentReports } from "./programs/hooks/agent-reports.ts"
import { handleHook } from "./programs/hooks/handle.ts"
import { runInternal } from "./programs/session/internal.ts"
import { AgentReports, HookPlane, SessionStore } from "./services/index.ts"

export type { FakeThread } from "./harnesses/codex/fake/server-state.ts"
export { AppServerFake, HookPlaneFake, makeWorld, ProcessProbeFake, SessionStoreFake, type World }

const initialise = (world: World) => {
  const surfaces = [...new Set(registry.rows.map(({ surface }) => surface))]
  world.files.set(projectFile(fakeProject.stateDir), "{}")
  world.files.set(
    manifestFile(fakeProject.stateDir),
    JSON.stringify({ version: 1, surfaces: surfaces.map(({ id }) => id), files: {} })
  )
  const onServer = surfaces.filter(({ ownsItsEnvironment }) => !ownsItsEnvironment)
  const commands = onServer.flatMap(({ id, hooks }) => hooks.map(({ event }) => hookCommand(id, event)))
  world.server.hooks = {
    hooks: commands.map((command) => ({
      key: command,
      atStop: command.endsWith("Stop"),
      command,
      hash: "",
      enabled: true,
      trusted: true,
      owner: "user"
    })),
    problems: []
  }
}

/** Plays the agent's side of a session, through the real hook program. */
const fakeAgent = ({ server, verdicts }: World, turns: ReadonlyMap<string, FakeTurn>, id: string) => {
  const session = Effect.flatMap(SessionStore, (store) => store.read(id))
  const thread = Effect.map(session, ({ agent: { nativeId } }) => server.threads.get(nativeId ?? ""))

  /** For an agent that has a process for each turn: the one that is running. */
  const process = Effect.map(session, ({ agent }) => turns.get(agent.nativeId ?? ""))
  const hook = (event: HookEventName, fields: object = {}) =>
    Effect.gen(function* () {
      const {
        cwd,
        agent: { nativeId }
      } = yield* session
      const payload = {
        hook_event_name: event,
        session_id: nativeId,
        turn_id: (yield* thread)?.turn?.id,
        cwd,
        ...fields
      }
      const { surface } = yield* harnessOf(yield* session)
      return yield* handleHook({ surface: surface.id, payload: JSON.stringify(payload), launchedAs: null })
    })

  const readSteers = Effect.gen(function* () {
    const [own, turn] = [yield* thread, yield* process]
    for (const message of (own ?? turn)?.unread.splice(0) ?? []) {
      yield* hook("UserPromptSubmit", { prompt: message.text })
      own?.saved.push(message)
      turn?.save(message)
    }
  })

  const declare = (what: Omit<Declaration, "version">) =>
    Effect.flatMap(Effect.all([HookPlane, session]), ([plane, own]) => plane.declare(own, { version: 1, ...what }))

  /** Reads any steers, declares if given something to, and stops, once more if the gate blocks it. */
  const finish = (what?: Omit<Declaration, "version">) =>
    Effect.gen(function* () {
      yield* readSteers
      if (what !== undefined) yield* declare(what)
      const blocked = (yield* hook("Stop", { stop_hook_active: false, last_assistant_message: "Done." })) !== ""
      if (blocked) yield* hook("Stop", { stop_hook_active: true, last_assistant_message: "Done." })
      const own = yield* thread
      if (own !== undefined) server.endTurn(own, "completed")
      ;(yield* process)?.end()
    })

  /** For a reviewer on the shared server: runs the command that gives a verdict, and stops. */
  const giveVerdict = (verdict: Verdict) =>
    Effect.gen(function* () {
      verdicts.set((yield* session).worktree, verdict)
      ;(yield* thread)?.saved.push({ id: "verdict", kind: "command", text: `spex session verdict ${verdict.decision}` })
      yield* finish()
    })

  return { thread, process, hook, readSteers, declare, finish, giveVerdict }
}

/** An initialised project in memory: its state, a layer of every service over that state, and its agents. */
export const makeFakes = () => {
  const world = makeWorld()
  const runs = fakeRunState()
  const turns = installFakeClaude(world)
  installFakeZcode(world)
  initialise(world)
  let services: Context.Context<Services> | undefined

  // The one-shot launch process, and each keeper, run in this one.
  const runSelf: RunSelf = ([, name = "", sessionId = "", ...args]) =>
    Effect.suspend(() =>
      services ? Effect.provide(runInternal(name, sessionId, args), services) : Effect.dieMessage("no layer")
    ).pipe(
      Effect.match({
        onSuccess: () => ({ exitCode: 0, stderr: "" }),
        onFailure: (error) => ({ exitCode: taxonomy[error._tag].exitCode, stderr: errorLine(error) })
      })
    )

  const layer: Layer.Layer<Services> = Layer.effect(AgentReports, makeAgentReports).pipe(
    Layer.provideMerge(
      Layer.mergeAll(
        AppServerFake(world),
        ArchiveFake(world),
        EventPlaneFake(world, runs),
        StraysFake(runs),
        SupervisorFake(world),
        AgentHostFake(world),
        FailureLogFake(world),
        FilesFake(world),
        GitFake(world),
        ForgeFake(world),
        RemotesFake(world),
        HarnessesLive,
        HookPlaneFake(world),
        ImagesFake(world),
        PortsFake,
        LandingFake(world),
        SandboxFake(world),
        NotifierFake(world),
        PanesFake(world),
        ProcessesFake(world, runSelf),
        ProjectFake,
        SessionStoreFake(world)
      )
    ),
    Layer.provideMerge(ProcessProbeFake(world)),
    Layer.tap((context) =>
      Effect.sync(() => {
        services = context
      })
    )
  )
  return { world, runs, layer, agent: (id: string) => fakeAgent(world, turns, id) }
}
