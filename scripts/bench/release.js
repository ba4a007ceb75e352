/** The everyday commands of two builds, in the same rounds. Each result has `now` and `before`. */
import { interleave } from "./measure.js"
import { declare } from "./subjects.js"
import { inProject } from "./supervisor.js"
import { withTurns } from "./turns.js"

const withCommands = (entry, measure) =>
  inProject(entry, {}, async ({ model, json }, timed) => {
    model.on("A task", [declare])
    for (let n = 0; n < 9; n++) await json("session", "new", "A task", "--wait")
    const session = await json("session", "new", "A task", "--wait")
    // Once a session has a commit, a listing asks git whether the user has merged it by hand.
    model.on("A commit", [{ run: "echo a > a.txt && git add . && git commit -qm a" }, declare])
    let hasWork = false
    const lsWithWork = async () => {
      if (!hasWork) await json("session", "new", "A commit", "--wait")
      hasWork = true
      return timed.ls()
    }
    return measure({
      "`new`": timed.launch,
      "`send`": () => timed.send(session),
      "`ls`": timed.ls,
      "`ls` with work to land": lsWithWork
    })
  })

export const compareBuilds = async (entry, earlier, rounds) => {
  const results = {}
  for (const [harness, name] of Object.entries({ codex: "Codex", claude: "Claude Code" }))
    results[`A turn in ${name}`] = await withTurns(entry, harness, (now) =>
      withTurns(earlier, harness, (before) => interleave(Math.ceil(rounds / 2), { now: now.spex, before: before.spex }))
    )
  await withCommands(entry, (now) =>
    withCommands(earlier, async (before) => {
      for (const name of Object.keys(now))
        results[name] = await interleave(rounds, { now: now[name], before: before[name] })
    })
  )
  return results
}
