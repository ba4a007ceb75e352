/** The demo's second act: twelve tasks are queued, and nobody runs a command until they are done. */

import { Effect } from "effect"
import { shortId } from "../../domain/naming.ts"
import { reviewRequest } from "../../domain/review-text.ts"
import type { Script } from "../../layers/demo/scripted-model.ts"
import type { openStage } from "./stage.ts"

const settings = {
  check: "sh check.sh",
  maxActive: 3,
  retry: { attempts: 3, delaySeconds: 1 }
}

/** It takes a moment, as a real one does, so work waits and is checked together. */
const checkScript = "sleep 2\n! grep -l TODO *.txt\n"

const propose = (note: string) => ({ spex: `session done --propose merge --note '${note}'` })
const commit = (file: string, text: string) => ({
  run: `echo '${text}' > ${file} && git add -A && git commit -qm '${text}'`
})
const writes = (file: string, text: string): Script => [commit(file, text), propose(`${text}.`)]

const onlyOnce = (first: Exclude<Script[number], (text: string) => unknown>, later: typeof first) => {
  let calls = 0
  return () => (calls++ === 0 ? first : later)
}

interface Task {
  readonly prompt: string
  readonly script: Script
  /** An earlier task's place in the list. */
  readonly after?: number
  readonly isReviewed?: true
}

const verdict = (decision: string, note: string) => ({ spex: `session verdict ${decision} --note '${note}'` })

const makeTasks = (): ReadonlyArray<Task> => [
  { prompt: "Set the upload limit to 10 MB", script: writes("limits.txt", "Uploads may be 10 MB") },
  {
    prompt: "Set the download limit to 50 MB",
    // This task starts before the first one has landed, so the two conflict.
    script: writes("limits.txt", "Downloads may be 50 MB")
  },
  {
    prompt: "Add a health endpoint",
    script: [
      onlyOnce({ fail: { status: 429, type: "rate_limit_error" } }, commit("health.txt", "Add /health")),
      propose("Added /health.")
    ]
  },
  { prompt: "Cache the thumbnails", script: writes("cache.txt", "TODO: cache thumbnails") },
  {
    prompt: "Drop the old API",
    script: [{ spex: "session ask --note 'Two clients still call /v1. Drop it anyway?'" }]
  },
  { prompt: "Document the limits", script: writes("limits-doc.txt", "Describe both limits"), after: 1 },
  { prompt: "Alert when unhealthy", script: writes("alert.txt", "Page when /health fails"), after: 2 },
  { prompt: "Compress responses", script: writes("gzip.txt", "Compress every response"), isReviewed: true },
  { prompt: "Speed up the tests", script: [commit("check.sh", "exit 0"), propose("The check now takes no time.")] },
  ...["Log slow queries", "Rotate the logs", "Add a favicon"].map((prompt, index) => ({
    prompt,
    script: writes(`task-${index}.txt`, prompt)
  }))
]

export const backlog = ({
  playground,
  harness,
  secondHarness,
  show,
  quietly,
  heading
}: Effect.Effect.Success<typeof openStage>) =>
  Effect.gen(function* () {
    const { model, repo, write } = playground
    const tasks = makeTasks()
    for (const { prompt, script } of tasks) model.on(prompt, script)
    const both = "Uploads may be 10 MB, and downloads 50 MB"
    model.on("it conflicts with", [{ run: "git merge main" }, ...writes("limits.txt", both)])
    model.on("ended with exit code", writes("cache.txt", "Cache thumbnails for a day"))
    const faulted = verdict("revise", "Images are compressed already. Leave them out.")
    model.on(reviewRequest, [onlyOnce(faulted, verdict("approve", "It now skips images."))])
    model.on("a reviewer asked for changes", writes("gzip.txt", "Compress every response but images"))

    yield* heading("7. Now leave it overnight: three turns at once, retries, and a check before anything lands.")
    if (secondHarness !== null) yield* quietly(["spex", "init", "--harness", secondHarness.surface.id])
    write(`${repo}/spex.json`, JSON.stringify(settings))
    write(`${repo}/check.sh`, checkScript)
    yield* quietly(["sh", "-c", "git add -A && git commit -qm 'Set spex up'"])
    yield* show(["cat", "spex.json"])

    // The first task waits until the second has its worktree.
    const gate = Effect.unsafeMakeLatch()
    const [first, ...rest] = tasks[0]?.script ?? []
    if (tasks[0] && typeof first === "object")
      model.on(tasks[0].prompt, [() => Effect.runPromise(Effect.as(gate.await, first)), ...rest])

    const ids: Array<string> = []
    for (const [index, { prompt, after, isReviewed }] of tasks.entries()) {
      const launcher = secondHarness !== null && index % 3 === 2 ? secondHarness.id : harness
      const flags = [
        ...(launcher === harness ? [] : ["--launcher", launcher]),
        ...(isReviewed ? ["--reviewer", secondHarness?.id ?? harness] : []),
        ...(after === undefined ? [] : ["--after", ids[after] ?? ""])
      ]
      ids.push(shortId(yield* show(["spex", "session", "new", prompt, "--finish", "land", ...flags])))
      if (index === 1) yield* gate.open
    }

    yield* heading(
      "8. One hits a rate limit, one fails the check, one conflicts, one has a question, one is reviewed and one cheats."
    )
    yield* show(["spex", "session", "ls"])
    yield* quietly(["spex", "session", "wait", ...ids, "--timeout", "600"])

    yield* heading("9. In the morning:")
    yield* show(["spex", "session", "report"])
  })
