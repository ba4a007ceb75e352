/** Whether a session started now would be governed. */
import { Effect, Either } from "effect"
import { failed, fine, isAtLeast, problem, warning } from "../../../domain/finding.ts"
import { hookCommand } from "../../../domain/hook-command.ts"
import { clip, count } from "../../../domain/naming.ts"
import { Files, type Harness, HookPlane, Installation, Processes, Project, versionOf } from "../../../services/index.ts"
import { commandFor, resolveLauncher } from "../../config/launchers.ts"
import { loadConfig, loadPrivateConfig } from "../../config/load.ts"
import { probeAnswer, probePayload } from "../../hooks/probe.ts"
import { checkoutEdits } from "../../project-files/materialize.ts"

const runInit = 'Run "spex init".'

const checkVersion = (check: string, command: ReadonlyArray<string>, minimum: string | null) =>
  Effect.map(versionOf(command), (version) => {
    if (version === null) return [problem(check, `"${command.join(" ")} --version" gave no version.`, "Reinstall it.")]
    return [
      minimum === null || isAtLeast(version, minimum)
        ? fine(check, version)
        : problem(check, `${version} is too old.`, `Install ${minimum} or later.`)
    ]
  })

export const checkNode = Effect.flatMap(Installation, ({ node }) => checkVersion("node", [node], "20.19"))

/** Landing needs `git merge-tree --write-tree`. */
export const checkGit = checkVersion("git", ["git"], "2.38")

export const checkConfig = Effect.flatMap(loadConfig, (config) =>
  Effect.map(resolveLauncher(config, undefined), ({ name }) => [
    fine("configuration", `the default launcher is ${name}`)
  ])
)

/** A command that the repository's own spex.json names is not run. */
export const privateCommand = (row: Harness) =>
  Effect.flatMap(
    Effect.orElseSucceed(loadPrivateConfig, () => ({})),
    (config) => commandFor(row, config)
  )

export const checkHarness = (row: Harness) =>
  Effect.gen(function* () {
    const command = yield* privateCommand(row)
    yield* row.surface.requireSupported?.(command) ?? Effect.void
    const version = yield* checkVersion(row.surface.id, command, null)
    return [
      ...version,
      ...(yield* Effect.catchAll(row.surface.diagnose(command), (error) =>
        Effect.succeed([failed(row.surface.id, error)])
      ))
    ]
  })

export const checkFiles = (rows: ReadonlyArray<Harness>) =>
  Effect.gen(function* () {
    const files = yield* Files
    const stale = yield* Effect.filter(yield* checkoutEdits(rows.map(({ surface }) => surface)), ({ path, add }) =>
      Effect.flatMap(files.read(path), (text) => Either.map(add(text), (wanted) => wanted !== text))
    )
    if (stale.length === 0) return [fine("project files", "all of spex's entries are in place")]
    return stale.map(({ path }) => problem("project files", `${path} lacks spex's entries.`, runInit, "init"))
  })

/** Has the harness itself run a hook that blocks, through whatever shell and start-up files it uses for this user. */
const checkBlockArrives = (row: Harness, check: string) =>
  Effect.gen(function* () {
    const { tryPrompt, requireSupported } = row.surface
    const command = yield* privateCommand(row)
    // A harness that is missing or too old has a finding of its own.
    const usable = yield* Effect.isSuccess(requireSupported?.(command) ?? Effect.void)
    if (tryPrompt === undefined || !usable) return fine(check, "the Stop hook ran and answered")
    const { blocked, said } = yield* tryPrompt(command, probePayload)
    if (blocked && said.includes(probeAnswer((yield* Project).stateDir))) {
      return fine(check, "a gate's block reached the agent through your shell")
    }
    return problem(
      check,
      `A gate's block doesn't reach the agent, so sessions run ungoverned${said ? `. It heard: ${clip(said, 300)}` : "."}`,
      `Run "spex init". If that doesn't help, see that your shell's start-up files don't exit, read input, change folder or change SPEX_HOME.`,
      "init"
    )
  })

/** Runs the very command that is in the hooks file, all the way to the store and back. */
export const checkHookRuns = (row: Harness) =>
  Effect.gen(function* () {
    const { surface } = row
    if (surface.hooksFile === null) return []
    const { root, stateDir } = yield* Project
    const check = `${surface.id} hook`
    const argv = ["/bin/sh", "-c", hookCommand(surface.id, "Stop")]
    const { stdout } = yield* (yield* Processes).run(argv, { cwd: root, input: probePayload })
    return [
      stdout === probeAnswer(stateDir)
        ? yield* checkBlockArrives(row, check)
        : problem(check, "The Stop hook doesn't reach spex, so sessions run ungoverned.", runInit, "init")
    ]
  })

export const checkScripts = Effect.flatMap(HookPlane, ({ isCurrent }) => isCurrent).pipe(
  Effect.map((current) => [
    current
      ? fine("hook scripts", "they run this Node and this spex")
      : problem("hook scripts", "They were written for another Node or another copy of spex.", runInit, "init")
  ])
)

export const checkFailureLog = Effect.flatMap(HookPlane, ({ failures }) => failures).pipe(
  Effect.map((lines) => [
    lines.length === 0
      ? fine("failure log", "no failures")
      : warning(
          "failure log",
          `It has ${count(lines.length, "line")}, ending: ${lines.slice(-3).join(" | ")}`,
          "Put the cause right; --fix then clears the log.",
          "clearLog"
        )
  ])
)
