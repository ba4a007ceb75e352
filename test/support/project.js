import { execFileSync } from "node:child_process"
import { chmodSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { ConfigProvider, Effect, Layer } from "effect"
import { expect, onTestFinished, vi } from "vitest"
import { shellWord } from "../../src/domain/naming.ts"
import { scriptedClaude } from "../../src/harnesses/claude/scripted.ts"
import { scriptedCodex } from "../../src/harnesses/codex/scripted.ts"
import { openPlayground } from "../../src/layers/demo/playground.ts"
import { textOf } from "../../src/layers/demo/scripted-model.ts"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { liveAt } from "../../src/live.ts"
import { AppServer } from "../../src/services/index.ts"
import { scriptedAcpAgents } from "./acp-agents.js"
import { borrowCodeCache, shareCodeCache } from "./code-cache.js"
import { claudeNeeds, needs } from "./needs.js"
import { killAll, processesIn } from "./processes.js"
import { noteRaised } from "./raised.js"

const checkout = fileURLToPath(new URL("../..", import.meta.url))
export const entry = join(checkout, "dist/spex.cjs")
/** The package's own `claude` is put in place by an install script, and none is run. */
export const claude = join(
  checkout,
  `node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`
)
export const codex = join(checkout, "node_modules/.bin/codex")

/** The model that the installed Codex uses unless it is told otherwise. Give it to a project as `modelName`. */
export const defaultModel = () => {
  const home = mkdtempSync("/var/tmp/spex-")
  try {
    const env = { PATH: process.env.PATH, HOME: home, CODEX_HOME: home }
    const options = { cwd: home, env, maxBuffer: 2 ** 26, stdio: ["ignore", "pipe", "ignore"] }
    const { models } = JSON.parse(execFileSync(codex, ["debug", "models", "--bundled"], options))
    return models.sort((a, b) => a.priority - b.priority)[0].slug
  } finally {
    rmSync(home, { recursive: true })
  }
}

/** A script step that keeps a turn open until the test lets it go. */
export const hold = (then = { run: "true" }) => {
  const gate = {}
  gate.reached = new Promise((reached) => {
    const released = new Promise((release) => {
      gate.release = release
    })
    gate.step = () => {
      reached()
      return released.then(() => then)
    }
  })
  return gate
}

/** A launcher for the few tests that need a sandbox in a project that has none. */
export const sandboxed = { harness: "codex-headless", sandbox: "workspace-write" }

export const commit = (file, text = file) => ({
  run: `echo '${text}' > ${file} && git add ${file} && git commit -qm 'Add ${file}'`
})
export const done = (note, proposal) => ({
  spex: `session done ${proposal ? `--propose ${proposal} ` : ""}--note '${note}'`
})

/**
 * A throwaway repository with the built binary, the real Codex and a scripted model. `close` fails if any process
 * outlives the server, after ending it. With `harness` as "claude" or "codex,claude", the real Claude Code plays the
 * same scripts. Codex's sandbox takes most of a turn's time, so tests that are about something else give
 * `sandbox: false`, which switches it off as a user can.
 */
export const openProject = async ({
  init = true,
  harness = "codex",
  codexSettings = "",
  sandbox = true,
  modelName,
  ...options
} = {}) => {
  if (harness.includes("claude")) needs(claudeNeeds)
  const agent = scriptedCodex(`${sandbox ? "" : 'sandbox_mode = "danger-full-access"\n'}${codexSettings}`, modelName)
  const acp = harness.split(",").filter((name) => name in scriptedAcpAgents)
  needs(acp)
  const others = [
    ...(harness.includes("claude") ? [{ program: claude, agent: scriptedClaude }] : []),
    ...acp.map((name) => ({ program: findOnPath(name), agent: scriptedAcpAgents[name] }))
  ]
  const playground = await openPlayground({ entry, program: codex, agent, others, ...options })
  const { root, env, model } = playground
  if (!harness.includes("claude")) {
    // npm links a `claude` beside `codex`, which works only if its install script has run. This one never does.
    playground.write(`${root}/no-claude/claude`, "#!/bin/sh\nexit 1\n")
    chmodSync(`${root}/no-claude/claude`, 0o755)
    env.PATH = `${root}/no-claude:${env.PATH}`
  }
  const sharesCodeCache = init && options.entry === undefined
  const noting =
    (run) =>
    async (...args) => {
      const result = await run(...args)
      noteRaised(result.stdout)
      return result
    }
  const [spex, exec] = [playground.spex, playground.exec].map(noting)

  const project = {
    ...playground,
    entry: options.entry ?? entry,
    spex,
    exec,
    /** Runs spex with --json, expecting success. */
    json: async (args, runOptions) => {
      const { exitCode, stdout, stderr } = await spex(["--json", ...args], runOptions)
      expect(exitCode, `spex ${args.join(" ").slice(0, 200)}\n${stdout}${stderr}`).toBe(0)
      return JSON.parse(stdout)
    },
    /** Runs spex with --json, expecting failure, and gives the error with its exit code. */
    fails: async (args, runOptions) => {
      const { exitCode, stdout } = await spex(["--json", ...args], runOptions)
      expect(exitCode, stdout).not.toBe(0)
      return { ...JSON.parse(stdout).error, exitCode }
    },
    /** Runs a shell script, expecting success. */
    sh: async (script, cwd = playground.repo) => {
      const { exitCode, stdout, stderr } = await exec(["sh", "-ec", script], { cwd })
      expect(exitCode, `${script}\n${stderr}`).toBe(0)
      return stdout.trim()
    },
    /** Launches a session whose prompt plays this script. */
    start: (prompt, script = [], ...flags) => {
      model.on(prompt, script)
      return project.json(["session", "new", prompt, ...flags])
    },
    send: ({ id }, text, script = [], ...flags) => {
      model.on(text, script)
      return project.json(["session", "send", id, text, ...flags])
    },
    wait: ({ id }) => project.json(["session", "wait", id, "--timeout", "120"]),
    show: ({ id }) => project.json(["session", "show", id]),
    /** The texts of the latest request to the model that holds `cue`. */
    heard: (cue) =>
      model.requests
        .map(({ input }) => input.map(textOf))
        .findLast((texts) => texts.some((text) => text.includes(cue))) ?? [],
    stateDir: () => join(realpathSync(env.SPEX_HOME), "projects", readdirSync(join(env.SPEX_HOME, "projects"))[0]),
    /** The stored record, read with no spex command that could reconcile it. */
    recordFile: ({ id }) => join(project.stateDir(), "sessions", `${id}.json`),
    /** spex, for a shell script. */
    command: [process.execPath, options.entry ?? entry].map(shellWord).join(" "),
    /** Runs an effect against the project's live services. */
    live: (effect) => Effect.runPromise(Effect.scoped(effect).pipe(Effect.provide(project.layer()))),
    layer: () =>
      liveAt({ cwd: playground.repo, entry }).pipe(
        Layer.provide(Layer.setConfigProvider(ConfigProvider.fromMap(new Map(Object.entries(env)))))
      ),
    threadState: ({ nativeId }) =>
      project.live(
        Effect.flatMap(AppServer, ({ connect }) => Effect.flatMap(connect, (codex) => codex.threadState(nativeId)))
      ),
    /** Gives the user a trusted Codex hook of their own. The server must be running. */
    userHook: (event, command, fields = {}) => {
      playground.write(
        `${env.CODEX_HOME}/hooks.json`,
        JSON.stringify({ hooks: { [event]: [{ hooks: [{ type: "command", command, ...fields }] }] } })
      )
      return project.trustHooks()
    },
    /** Trusts every Codex hook that applies in the repository, as a user would. The server must be running. */
    trustHooks: () =>
      project.live(
        Effect.gen(function* () {
          const codex = yield* (yield* AppServer).connect
          const { hooks } = yield* codex.listHooks(playground.repo)
          yield* codex.writeConfig(hooks.map(({ key, hash }) => [["hooks", "state", key, "trusted_hash"], hash]))
        })
      ),
    /** Changes Codex's config.toml, with the arguments of `String.replace`. */
    editCodexConfig: (...change) => {
      const file = `${env.CODEX_HOME}/config.toml`
      playground.write(file, readFileSync(file, "utf8").replace(...change))
    },
    /** Makes the default launcher run this shell script in place of Codex. */
    wrapCodex: async (script) => {
      playground.write(`${root}/agent`, `#!/bin/sh\n${script}\n`)
      await project.sh(`chmod +x ${root}/agent`)
      const launchers = { "codex-headless": { command: `${root}/agent` } }
      playground.write(`${playground.repo}/spex.local.json`, JSON.stringify({ launchers }))
    },
    processes: () => processesIn(root),
    /** SIGKILL for the server's whole process group. */
    killServer: async () => {
      const { pid } = await project.json(["server", "status"])
      process.kill(-pid, "SIGKILL")
      await expect.poll(async () => (await project.json(["server", "status"])).state).toBe("stopped")
    },
    close: async () => {
      try {
        await spex(["server", "stop"])
        await vi.waitFor(() => expect(project.processes()).toEqual([]), { timeout: 15_000 })
        if (sharesCodeCache) shareCodeCache(env.SPEX_HOME)
      } finally {
        killAll(project.processes())
        await playground.close()
      }
    }
  }
  if (init) await project.json(["init", "--harness", harness])
  if (sharesCodeCache) borrowCodeCache(env.SPEX_HOME)
  return project
}

/** A project that is closed when the current test ends. */
export const testProject = async (options) => {
  const project = await openProject(options)
  onTestFinished(project.close)
  return project
}
