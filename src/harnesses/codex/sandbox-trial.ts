import { Effect } from "effect"
import type { Session } from "../../domain/record/session.ts"
import { matchesName, secretNames } from "../../domain/sandbox/secrets.ts"
import { Processes } from "../../services/index.ts"
import { inlineToml } from "./overrides.ts"
import { privateServer } from "./private-server.ts"
import { threadSettings } from "./thread-settings.ts"

/** Any user of the machine can read a command line. */
const isLogin = (key: string) =>
  key.startsWith("shell_environment_policy.set.") && matchesName(secretNames, key.slice(key.lastIndexOf(".") + 1))

/** `codex sandbox` applies a thread's permissions and environment to one command, with no thread and no model. */
export const runInSandbox = Effect.fn("runInSandbox")(function* (session: Session, script: string) {
  const { resolve, run } = yield* Processes
  const command = yield* resolve(session.launcher.command)
  const { cwd, sandbox, permissions, config } = yield* threadSettings(yield* privateServer(command), session)
  const settings = [
    ...Object.entries(config).filter(
      ([key]) => /^(permissions|shell_environment_policy|features)\./.test(key) && !isLogin(key)
    ),
    ...(sandbox === null ? [] : [["sandbox_mode", sandbox] as const])
  ]
  const { exitCode, stdout, stderr } = yield* run(
    [
      ...[...command, "sandbox", ...settings.flatMap(([key, value]) => ["-c", `${key}=${inlineToml(value)}`])],
      ...(permissions === null ? [] : ["-P", permissions]),
      // Codex runs an agent's commands in a login shell.
      ...["--", "/bin/sh", "-lc", script]
    ],
    { cwd }
  )
  return { exitCode, output: stdout + stderr }
}, Effect.scoped)
