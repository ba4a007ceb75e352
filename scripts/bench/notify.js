/** How soon `notify` hears of what no hook reports, with no reader open. */
import { readFileSync, writeFileSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { scriptedClaude } from "../../src/harnesses/claude/scripted.ts"
import { claude } from "../lib/install.js"
import { openWorld } from "../lib/world.js"
import { interleave, until } from "./measure.js"

const refusal = { fail: { status: 400, type: "invalid_request_error" } }
const escalation = { run: "true", escalate: "It needs the network" }

/** Milliseconds from the model's reply until the command has started, for a failed turn and a request on each agent. */
export const timeNotify = async (entry, rounds) => {
  const others = [{ program: claude, agent: scriptedClaude }]
  const world = await openWorld(entry, "", { harness: "codex,claude", others })
  try {
    const heard = `${world.root}/heard`
    world.write(`${world.repo}/spex.local.json`, JSON.stringify({ notify: `date +%s%3N > ${heard}` }))
    let tasks = 0
    const timed = (agent, step, status) => async () => {
      const prompt = `Task ${++tasks}.`
      let repliedAt
      const reply = async () => {
        // The launch is over by then, and the supervisor is following the turn.
        await pause(1000)
        repliedAt = Date.now()
        return step
      }
      world.model.on(prompt, [reply])
      writeFileSync(heard, "")
      const { id } = await world.json("session", "new", prompt, "--launcher", `${agent}-headless`)
      await until(`notify hears of ${status} on ${agent}`, () => readFileSync(heard, "utf8").endsWith("\n"))
      const ms = Number(readFileSync(heard, "utf8")) - repliedAt
      const found = (await world.json("session", "show", id)).status
      if (found !== status) throw new Error(`the session on ${agent} reads ${found}`)
      await world.json("session", "close", id, "--force")
      return ms
    }
    return await interleave(rounds, {
      "a failed turn in Codex": timed("codex", refusal, "error"),
      "a request in Codex": timed("codex", escalation, "asking"),
      "a failed turn in Claude Code": timed("claude", refusal, "error"),
      "a request in Claude Code": timed("claude", escalation, "asking")
    })
  } finally {
    await world.close()
  }
}
