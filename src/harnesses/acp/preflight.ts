/** Whether the agent could run a session here. */
import { Effect } from "effect"
import { AgentTooOld, SpawnRefused } from "../../domain/errors/index.ts"
import { failed, fine, isAtLeast } from "../../domain/finding.ts"
import { shellWord } from "../../domain/naming.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import type { Session } from "../../domain/record/session.ts"
import { hostsText } from "../../domain/sandbox/hosts.ts"
import { Files, logFailure, Processes, Project, Sandbox, versionOf } from "../../services/index.ts"
import { keptFolder } from "../shared/keeper/stored.ts"
import type { AcpAgent } from "./agent.ts"
import { asAgentsSandbox, enclose, placesIn } from "./enclose.ts"

export const requireVersion = ({ name, minimumVersion: minimum }: AcpAgent, version: string) =>
  isAtLeast(version, minimum) ? Effect.void : Effect.fail(new AgentTooOld({ agent: name, version, minimum }))

export const requireSupported = (agent: AcpAgent, command: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const version = yield* versionOf(command)
    if (version === null)
      return yield* new SpawnRefused({ command: command.join(" "), detail: "--version gave no version" })
    yield* requireVersion(agent, version)
  })

export const addNeededFiles = (agent: AcpAgent) =>
  Effect.gen(function* () {
    const [files, needed] = [yield* Files, Object.entries(yield* agent.neededFiles ?? Effect.succeed({}))]
    const missing = yield* Effect.filter(needed, ([path]) => Effect.negate(files.exists(path)))
    for (const [path, text] of missing) yield* files.write(path, text)
    return missing.map(([path]) => ({ path, reason: `${agent.name} makes this itself, and can't in the sandbox` }))
  })

const trySetUp = (agent: AcpAgent, settings: Launcher["settings"]) =>
  Effect.flatMap(Project, ({ root, stateDir }) => agent.setUp(settings, placesIn(stateDir, root), ""))

export const diagnose = (agent: AcpAgent) =>
  Effect.match(trySetUp(agent, {}), {
    onFailure: (error) => [failed(`${agent.id} login`, error)],
    onSuccess: ({ modelHosts }) => [
      fine(`${agent.id} login`, `it can be used in the sandbox, and reaches ${hostsText(modelHosts)}`)
    ]
  })

/** The agent takes seconds to give its version, so that is checked as its turn begins. */
export const preflight = (agent: AcpAgent, launcher: Launcher) =>
  Effect.gen(function* () {
    const command = yield* (yield* Processes).resolve(launcher.command)
    yield* trySetUp(agent, launcher.settings)
    yield* asAgentsSandbox((yield* Sandbox).prove)
    return { ...launcher, command }
  })

export const runInSandbox = (agent: AcpAgent, session: Session, script: string) =>
  Effect.gen(function* () {
    const [files, { stateDir }, folder] = yield* Effect.all([Files, Project, keptFolder({ agent, session })])
    const removeAll = (path: string): Effect.Effect<void, unknown> =>
      Effect.orElse(files.remove(path, stateDir), () =>
        Effect.flatMap(files.list(path), (names) =>
          Effect.forEach(names, (name) => removeAll(`${path}/${name}`), { discard: true })
        )
      )
    yield* Effect.addFinalizer(() => removeAll(folder).pipe(logFailure("Clearing up after a trial")))
    const { confine, cwd } = yield* enclose(agent, session, "trial", () => Effect.succeed(""))
    const { run } = yield* Processes
    const { exitCode, stdout, stderr } = yield* confine(`bash -c ${shellWord(script)}`, cwd, (confined) =>
      run(["/bin/sh", "-c", confined], { cwd })
    )
    return { exitCode, output: stdout + stderr }
  }).pipe(Effect.scoped)
