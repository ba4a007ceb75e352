/** A turn of 20 tool calls, from its command's start to its exit, so that an agent's own start is included. */
import { scriptedClaude } from "../../src/harnesses/claude/scripted.ts"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { scriptedAcpAgents } from "../../test/support/acp-agents.js"
import { claude } from "../lib/install.js"
import { openWorld, supervisorsIn } from "../lib/world.js"
import { timeRun, until } from "./measure.js"
import { declare } from "./subjects.js"

const sandbox = JSON.stringify({ sandbox: { enabled: true, autoAllowBashIfSandboxed: true, failIfUnavailable: true } })

/** How each agent runs a prompt alone, and goes on with its last conversation. Only Claude Code has a sandbox then. */
const alone = {
  claude: [[claude, "--permission-mode", "acceptEdits", "--settings", sandbox], ["--continue"], ["-p"]],
  opencode: [["opencode", "run"], ["--continue"], []],
  gemini: [["gemini", "--yolo"], ["--resume", "latest"], ["-p"]]
}

const programOf = (harness) =>
  harness === "claude"
    ? { program: claude, agent: scriptedClaude }
    : { program: findOnPath(harness), agent: scriptedAcpAgents[harness] }

/** Gives `measure` the subjects `spex` and `bare`, in a project of their own. */
export const withTurns = async (entry, harness, measure) => {
  const world = await openWorld(entry, "", { harness, others: harness === "codex" ? [] : [programOf(harness)] })
  try {
    const { env, repo, model, json } = world
    // Gemini CLI takes five calls that are the same for a loop, and ends the turn.
    const calls = Array.from({ length: 20 }, (_, n) => ({ run: `echo work ${n}` }))
    model.on("The first turn", [declare])
    const session = await json("session", "new", "The first turn", "--wait")
    await world.sh("git worktree add --quiet --detach ../bare")

    let [turns, hasBegun] = [0, false]
    const runBare = (cue) => {
      const [command, resume, prompt] = alone[harness]
      const argv = [...command, ...(hasBegun ? resume : []), ...prompt, cue]
      hasBegun = true
      const asSpexRunsIt = { GEMINI_CLI_NO_RELAUNCH: "1", GEMINI_CLI_TRUST_WORKSPACE: "true" }
      return timeRun(argv, { cwd: `${world.root}/bare`, env: { ...env, ...asSpexRunsIt }, stderr: "ignore" })
    }
    const timed = (steps, run) => async () => {
      const cue = `Timed ${++turns}.`
      model.on(cue, steps)
      model.requests.length = 0
      const ms = await run(cue)
      const asked = model.requests.filter(({ input }) => input.length > 0).length
      if (asked !== steps.length + 1) throw new Error(`the model had ${asked} requests`)
      await until("the turn's processes have ended", () =>
        harness === "codex" ? supervisorsIn(world).length === 0 : world.processes().length === 0
      )
      return ms
    }
    return await measure({
      bare: timed(calls, runBare),
      spex: timed([...calls, declare], (cue) =>
        timeRun([process.execPath, entry, "session", "send", session.id, cue, "--wait"], { cwd: repo, env })
      )
    })
  } finally {
    await world.close()
  }
}
