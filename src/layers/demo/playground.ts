import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect } from "effect"
import { type RunOptions, run } from "../node/run.ts"
import { findOnPath } from "../process/processes.ts"
import { startScriptedModel } from "./scripted-model.ts"
import type { Dialect } from "./scripted-steps.ts"

/** What an agent needs to run with no account. */
export interface ScriptedAgent {
  /** By path under the scratch home. */
  readonly files: (modelUrl: string) => Readonly<Record<string, string>>
  readonly env: (home: string, modelUrl: string) => Readonly<Record<string, string>>
  /** Any further API that it needs the model to speak, by the start of its path. */
  readonly dialects?: Readonly<Record<string, Dialect>>
}

export interface PlaygroundOptions {
  readonly entry: string
  /** The agent's program. Its folder goes on the `PATH`. */
  readonly program: string
  readonly agent: ScriptedAgent
  /** More agents to run beside the first, on the same model. Their programs come first on the `PATH`. */
  readonly others?: ReadonlyArray<{ readonly program: string; readonly agent: ScriptedAgent }>
  readonly repositoryName?: string
  readonly stateName?: string
}

/**
 * A throwaway repository, home and store, with a scripted model and an environment built from scratch. It lies in
 * /var/tmp because a sandboxed agent may write all of /tmp, where the sandbox would prove nothing.
 */
export const openPlayground = async ({
  entry,
  program,
  agent,
  others = [],
  repositoryName = "project",
  stateName = "state"
}: PlaygroundOptions) => {
  const root = fs.realpathSync(fs.mkdtempSync("/var/tmp/spex-"))
  const [home, repo] = [join(root, "home"), join(root, repositoryName)]
  const agents = [agent, ...others.map((other) => other.agent)]
  const model = await startScriptedModel(Object.assign({}, ...agents.map(({ dialects }) => dialects)))
  const programs = others.map((other) => other.program)
  const tools = [...programs, findOnPath("git"), process.execPath, program, findOnPath("tmux")].flatMap((path) =>
    path ? [dirname(path)] : []
  )
  const env: Record<string, string> = {
    PATH: [...new Set([...tools, "/usr/bin", "/bin"])].join(":"),
    LANG: "C.UTF-8",
    HOME: home,
    SPEX_HOME: join(root, stateName),
    TMUX_TMPDIR: root,
    ...Object.fromEntries(agents.flatMap((one) => Object.entries(one.env(home, model.url))))
  }

  const write = (path: string, text: string) => {
    fs.mkdirSync(dirname(path), { recursive: true })
    fs.writeFileSync(path, text)
  }
  const exec = (argv: ReadonlyArray<string>, options: RunOptions = {}) =>
    Effect.runPromise(run(argv, { cwd: repo, ...options, env: { ...env, ...options.env } }))
  const spex = (args: ReadonlyArray<string>, options?: RunOptions) => exec([process.execPath, entry, ...args], options)

  write(join(home, ".gitconfig"), "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n")
  for (const [path, text] of agents.flatMap((one) => Object.entries(one.files(model.url))))
    write(join(home, path), text)
  write(join(repo, "README.md"), "# A throwaway project\n")
  await exec(["sh", "-c", "git init -q && git add . && git commit -qm 'Start the project'"])

  return {
    root,
    home,
    repo,
    env,
    model,
    write,
    exec,
    spex,
    close: async () => {
      await spex(["server", "stop"])
      model.close()
      fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 })
    }
  }
}
