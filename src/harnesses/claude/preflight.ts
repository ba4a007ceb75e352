import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { sentence } from "../../domain/errors/failure.ts"
import { AgentTooOld, NoAgentSandbox, NotLoggedIn, SpawnRefused } from "../../domain/errors/index.ts"
import { isAtLeast } from "../../domain/finding.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import { appArmorRemedy, looksLikeAppArmor } from "../../domain/sandbox/advice.ts"
import { Processes, Project, versionOf } from "../../services/index.ts"

/** The oldest Claude Code that spex has been run with. */
export const minimumVersion = "2.1.358"

export const requireSupported = (command: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const version = yield* versionOf(command)
    if (version === null)
      return yield* new SpawnRefused({ command: command.join(" "), detail: "--version gave no version" })
    if (!isAtLeast(version, minimumVersion))
      yield* new AgentTooOld({ agent: "Claude Code", version, minimum: minimumVersion })
  })

export const Login = Schema.Struct({
  loggedIn: Schema.Boolean,
  authMethod: Schema.String,
  configDirectory: Schema.String
})

export const requireLogin = (command: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const { stdout, stderr } = yield* (yield* Processes).run([...command, "auth", "status"], {
      cwd: (yield* Project).root
    })
    const login = yield* Either.mapLeft(
      jsonDecoder(Login)(stdout.slice(stdout.indexOf("{"))),
      (why) => new SpawnRefused({ command: `${command[0]} auth status`, detail: stderr.trim().slice(-2000) || why })
    )
    return login.loggedIn ? login : yield* new NotLoggedIn({ login: "claude auth login" })
  })

/** Claude Code checks that the programs exist, but finds that bubblewrap can't work only when each command fails. */
export const requireSandboxTools = Effect.gen(function* () {
  if (process.platform !== "linux") return
  const { resolve, run } = yield* Processes
  const [bubblewrap] = yield* Effect.mapError(
    Effect.all([resolve(["bwrap"]), resolve(["socat"])]),
    (cause) =>
      new NoAgentSandbox({ detail: `"${cause.command}" is not on your PATH. Install bubblewrap and socat`, cause })
  )
  const trial = [...bubblewrap, "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "/bin/sh", "-c", ":"]
  // Ended just as it starts, as when another check fails first, bubblewrap would leave a process behind for ever.
  const { exitCode, stderr } = yield* Effect.uninterruptible(run(trial, { cwd: "/" }))
  if (exitCode === 0) return
  const said = sentence(stderr.trim() || `bubblewrap ended with exit code ${exitCode}`)
  const remedy = looksLikeAppArmor(said) ? appArmorRemedy : "See that bubblewrap may make user namespaces."
  yield* new NoAgentSandbox({ detail: `${said} ${remedy}` })
})

export const preflight = Effect.fn("preflight")(function* (launcher: Launcher) {
  const command = yield* (yield* Processes).resolve(launcher.command)
  // An old release may not give its login as JSON, so the version error is the one to report.
  const [login] = yield* Effect.all(
    [Effect.either(requireLogin(command)), requireSupported(command), requireSandboxTools],
    { concurrency: 3 }
  )
  return { ...launcher, command, settings: { ...launcher.settings, home: (yield* login).configDirectory } }
})
