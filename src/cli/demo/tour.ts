import { Effect } from "effect"
import { taxonomy } from "../../domain/errors/index.ts"
import { shown } from "../run.ts"
import { backlog } from "./backlog.ts"
import { openStage } from "./stage.ts"

const task = "Add a greeting script"
const followUp = "Greet people by name"
const check = "sh greet.sh Ada | grep Ada"

export const tour = Effect.gen(function* () {
  const stage = yield* openStage
  const { playground, harness, steps, show, heading } = stage
  playground.model.on(task, [
    { run: "apply_patch <<'END'\n*** Begin Patch\n*** Add File: greet.sh\n+echo Hello\n*** End Patch\nEND" },
    { run: "git add greet.sh && git commit -qm 'Add a greeting script'" },
    { spex: "session done --propose merge --note 'Added greet.sh, which prints a greeting.'" }
  ])
  playground.model.on(followUp, [
    { run: `echo 'echo "Hello, $1"' > greet.sh && git commit -qam 'Greet by name'` },
    { say: "That's it." },
    { spex: "session done --propose merge --note 'greet.sh now takes a name.'" }
  ])

  yield* heading("This is the real Codex, in its sandbox, with a scripted model and a throwaway repository.")
  yield* heading("1. Set the repository up.")
  yield* show(["spex", "init", "--harness", harness])

  yield* heading("2. Hand over a task. The agent gets a worktree and a branch, and the command returns.")
  const [id = ""] = (yield* show(["spex", "session", "new", task])).split(" ")

  yield* heading("3. The agent edits, commits and declares how its turn ended.")
  yield* show(["spex", "session", "wait", id, "--timeout", "60"])

  yield* heading(
    "4. Go on in the same thread. This time the agent forgets to declare, and the Stop gate sends it back."
  )
  yield* show(["spex", "session", "send", id, followUp, "--wait", "--timeout", "60"])
  yield* show(["spex", "session", "log", id])

  yield* heading("5. Closing never drops work that hasn't landed.")
  yield* show(["spex", "session", "close", id], taxonomy.UnlandedWork.exitCode)

  yield* heading("6. Review it, then land it. The project's check runs on the merged result before main moves.")
  playground.write(`${playground.repo}/spex.json`, JSON.stringify({ check }))
  yield* show(["cat", "spex.json"])
  yield* show(["spex", "session", "review", id, "--diff"])
  yield* show(["spex", "session", "merge", id, "--close"])
  yield* show(["git", "log", "--oneline"])

  yield* backlog(stage)
  yield* show(["spex", "server", "stop"])

  return shown(
    { steps },
    () => '\nThat was the whole loop, and nothing of it is left. To use spex, run "spex init" in a repository.'
  )
})
