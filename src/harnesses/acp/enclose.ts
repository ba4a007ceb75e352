/** The two sandboxes of one run of the agent: its own, and its commands'. */
import { Effect } from "effect"
import { NoAgentSandbox, type NoCheckSandbox } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/record/session.ts"
import { contract } from "../../domain/teaching.ts"
import { runVariable, sessionVariables } from "../../domain/variables.ts"
import {
  type AgentRights,
  Files,
  HookPlane,
  Project,
  policyOfSession,
  Sandbox,
  workingFolder
} from "../../services/index.ts"
import { keptFolder } from "../shared/keeper/stored.ts"
import type { AcpAgent, Places } from "./agent.ts"

export const placesIn = (folder: string, tree: string): Places => ({
  ...{ tree, state: `${folder}/state`, given: `${folder}/given` },
  shell: `${folder}/programs/bash`
})

/** No setting frees such an agent, so the remedy for a check's sandbox doesn't apply. */
export const asAgentsSandbox = <A, E extends { readonly _tag: string }, R>(
  step: Effect.Effect<A, E | NoCheckSandbox, R>
) =>
  Effect.catchIf(
    step,
    (error): error is NoCheckSandbox => error._tag === "NoCheckSandbox",
    (cause) => new NoAgentSandbox({ detail: cause.detail, cause })
  )

export const enclose = (agent: AcpAgent, session: Session, run: string, answer: AgentRights["answer"]) =>
  Effect.gen(function* () {
    const [files, { root }, folder] = yield* Effect.all([Files, Project, keptFolder({ agent, session })])
    const [places, policy, cwd] = [
      placesIn(folder, session.worktree),
      yield* policyOfSession(session),
      yield* workingFolder(session)
    ]
    const duties = contract((yield* HookPlane).workerCommand, session, policy.hosts)
    const {
      args,
      modelHosts,
      files: given,
      readable,
      ...rights
    } = yield* agent.setUp(session.launcher.settings, places, duties)
    for (const [name, text] of Object.entries(given)) {
      if ((yield* files.read(`${places.given}/${name}`)) !== text) yield* files.write(`${places.given}/${name}`, text)
    }
    const variables = { ...sessionVariables(session, root), [runVariable]: run }
    const commands = { programs: `${folder}/programs`, variables, modelHosts }
    const { confine, advise } = yield* asAgentsSandbox(
      (yield* Sandbox).openForAgent(policy, {
        ...rights,
        readable: [...readable, ...Object.values(rights.links), places.given],
        state: places.state,
        commands,
        answer
      })
    )
    return { args, cwd, env: variables, advise, confine }
  })
