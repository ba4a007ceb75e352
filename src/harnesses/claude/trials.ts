/** What `doctor` has the real Claude Code do. None of it calls a model. */
import { Effect } from "effect"
import { ServerSilent } from "../../domain/errors/index.ts"
import { failed, fine } from "../../domain/finding.ts"
import { shellWord } from "../../domain/naming.ts"
import type { Session } from "../../domain/record/session.ts"
import { observingVariable } from "../../domain/variables.ts"
import { Files, Installation, logFailure, Processes, Project } from "../../services/index.ts"
import { clearRun } from "../shared/keeper/owner.ts"
import { type Connection, connect, requireHooks, requireSandbox } from "./connection.ts"
import { bindings, sessionVariable, surfaceId } from "./hooks.ts"
import { configured, hookSettings } from "./invocation.ts"
import { keptClaude } from "./kept.ts"
import { requireLogin, requireSandboxTools } from "./preflight.ts"
import { userLine } from "./protocol.ts"
import { runFiles } from "./run-files.ts"
import { merged } from "./user-settings.ts"

const trialFlags = ["--no-session-persistence", "--strict-mcp-config"]

const bounded = <A, E, R>(trial: Effect.Effect<A, E, R>) =>
  Effect.timeoutFail(Effect.scoped(trial), {
    duration: "2 minutes",
    onTimeout: () => new ServerSilent({ method: "a trial" })
  })

/** Gives what Claude Code said of the message. */
const submit = (agent: Connection, text: string, fields: object) =>
  Effect.gen(function* () {
    const id = yield* (yield* Processes).newId
    yield* agent.writeLine(userLine({ id, text }, [], { client_composed: undefined, ...fields }))
    const { result, errors } = yield* agent.waitFor((line) => (line.type === "result" ? line : null))
    yield* Effect.zipRight(agent.close, agent.exited)
    return result || errors?.join("\n") || ""
  })

/**
 * A hook that keeps the prompt from the model even if spex's hook doesn't. The first hook to stop a prompt wins, so
 * this one waits.
 */
const backstop = {
  hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: `sleep 20; echo '{"continue":false}'` }] }] }
}

/** The project's own file is left out, as its SessionStart hook would adopt the trial as a session. */
export const tryPrompt = (command: ReadonlyArray<string>, text: string) =>
  Effect.gen(function* () {
    const [{ resolve }, { root }, { home }] = yield* Effect.all([Processes, Project, Installation])
    const wanted = [{ event: "UserPromptSubmit" }] as const
    const settings = ["--setting-sources=user", "--settings", JSON.stringify(merged(hookSettings(wanted), backstop))]
    const argv = [...(yield* resolve(command)), ...trialFlags, ...settings]
    const agent = yield* connect({ argv, cwd: root, env: { SPEX_HOME: home } })
    yield* requireHooks(agent, wanted)
    const said = yield* submit(agent, text, {})
    return { blocked: said.includes("blocked by hook"), said }
  }).pipe(bounded)

/** Whether a Claude Code that the user starts here would run the project's hooks. */
const checkProjectHooks = (command: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const argv = [...command, ...trialFlags]
    yield* requireHooks(
      yield* connect({ argv, cwd: (yield* Project).root, env: { [observingVariable]: "1" } }),
      bindings
    )
    return "it loads all of spex's hooks"
  }).pipe(bounded)

export const diagnose = Effect.fn("diagnose")(function* (chosen: ReadonlyArray<string>) {
  const command = yield* (yield* Processes).resolve(chosen)
  const [login, tools, hooks] = [`${surfaceId} login`, `${surfaceId} sandbox tools`, `${surfaceId} hooks`]
  return [
    yield* Effect.match(requireLogin(command), {
      onFailure: (error) => failed(login, error),
      onSuccess: ({ authMethod }) => fine(login, authMethod)
    }),
    yield* Effect.match(requireSandboxTools, {
      onFailure: (error) => failed(tools, error),
      onSuccess: () => fine(tools, "they run here")
    }),
    yield* Effect.match(checkProjectHooks(command), {
      onFailure: (error) => failed(hooks, error, "init"),
      onSuccess: (detail) => fine(hooks, detail)
    })
  ]
})

/** A slash command's inline shell runs as the agent's own commands do, sandbox included, before any model is called. */
export const runInSandbox = (session: Session, script: string) =>
  Effect.gen(function* () {
    const [files, { stateDir }, place] = yield* Effect.all([Files, Project, runFiles(session.id)])
    const run = yield* (yield* Processes).newId
    const plugin = `${place.folder}/trial`
    const [command, scriptFile, outputFile] = [
      `${plugin}/commands/run.md`,
      `${session.cwd}/.spex-trial`,
      `${session.cwd}/.spex-trial-output`
    ]
    yield* Effect.addFinalizer(() =>
      Effect.forEach(
        [command, scriptFile, outputFile, place.settings, place.shellStart, place.wrapper, place.servers],
        (path) => files.remove(path, stateDir)
      ).pipe(Effect.zipLeft(clearRun({ agent: keptClaude, session }, run)), logFailure("Clearing up after a trial"))
    )
    yield* requireSandboxTools
    // The trial has no conversation, so it declares for its worktree.
    yield* files.write(
      scriptFile,
      `(unset ${sessionVariable}\n${script}\n) >${shellWord(outputFile)} 2>&1\necho "exit $?" >>${shellWord(outputFile)}\n`
    )
    yield* files.write(command, "---\nallowed-tools: Bash(sh .spex-trial)\n---\n!`sh .spex-trial`\n")
    const { argv, cwd, env } = yield* configured(session, run, { isTrial: true })
    const agent = yield* connect({ argv: [...argv, ...trialFlags, "--plugin-dir", plugin], cwd, env })
    yield* requireSandbox(agent)
    const said = yield* submit(agent, "/trial:run", { shouldQuery: false })
    const [, output = said, exitCode = "1"] = /^(.*)exit (\d+)\n$/s.exec((yield* files.read(outputFile)) ?? "") ?? []
    return { exitCode: Number(exitCode), output }
  }).pipe(bounded)
