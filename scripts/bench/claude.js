/** A turn under spex against the same turn in Claude Code alone, with its sandbox on in both. */
import { scriptedClaude } from "../../src/harnesses/claude/scripted.ts"
import { claude } from "../lib/install.js"
import { openWorld } from "../lib/world.js"
import { interleave, timeRun, until } from "./measure.js"
import { declare } from "./subjects.js"

const sandbox = JSON.stringify({ sandbox: { enabled: true, autoAllowBashIfSandboxed: true, failIfUnavailable: true } })

/** Each is timed from its command's start to its exit, so both include Claude Code's own start. */
export const timeClaudeTurn = async (entry, rounds) => {
  const world = await openWorld(entry, "", { harness: "claude", others: [{ program: claude, agent: scriptedClaude }] })
  try {
    const { env, repo, model, json } = world
    const calls = Array(20).fill({ run: "echo work" })
    const bare = crypto.randomUUID()
    model.on("The first turn", [declare])
    const session = await json("session", "new", "The first turn", "--wait")
    await world.sh("git worktree add --quiet --detach ../bare")
    const runBare = (...args) =>
      timeRun([claude, "-p", "--permission-mode", "acceptEdits", "--settings", sandbox, ...args], {
        cwd: `${world.root}/bare`,
        env
      })
    await runBare("--session-id", bare, "Begin")

    let turns = 0
    const timed = (steps, run) => async () => {
      const cue = `Timed ${++turns}.`
      model.on(cue, steps)
      model.requests.length = 0
      const ms = await run(cue)
      if (model.requests.length !== steps.length + 1) throw new Error(`the model had ${model.requests.length} requests`)
      await until("the turn's processes have ended", () => world.processes().length === 0)
      return ms
    }
    return await interleave(rounds, {
      bare: timed(calls, (cue) => runBare("--resume", bare, cue)),
      spex: timed([...calls, declare], (cue) =>
        timeRun([process.execPath, entry, "session", "send", session.id, cue, "--wait"], { cwd: repo, env })
      )
    })
  } finally {
    await world.close()
  }
}
