import { Deferred, Effect, Stream } from "effect"
import { BadUsage, Unexpected } from "../../domain/errors/index.ts"
import { withChild } from "../../layers/node/child.ts"
import { outputLines } from "../../layers/node/line-stream.ts"

import { Reporter } from "../../services/index.ts"
import { announce } from "../commands/dashboard.ts"
import { entry } from "../entry.ts"
import { files } from "./board-repository.ts"
import { maxActive, queuedTasks, replies, type Task, tasks } from "./board-script.ts"
import { openStageNamed } from "./stage.ts"

const advice =
  "Every session there is a real agent with a scripted model: answer, approve, review and merge freely.\nCtrl-C ends the demo, and nothing of it is left."

/** A board with a session in each state, each brought there by running it. */
export const board = (port: number | undefined) =>
  Effect.gen(function* () {
    const { progress } = yield* Reporter
    const { playground, harness, secondHarness, quietly } = yield* openStageNamed("photos")
    const { repo, env, model } = playground

    yield* progress("Setting up a throwaway repository")
    for (const [path, text] of Object.entries(files)) playground.write(`${repo}/${path}`, text)
    yield* quietly(["sh", "-c", "git add . && git commit -qm 'Add the photo service'"])
    yield* quietly(["spex", "init", "--harness", harness])
    if (secondHarness !== null) yield* quietly(["spex", "init", "--harness", secondHarness.surface.id])
    for (const [cue, script] of Object.entries(replies)) model.on(cue, script)

    const address = yield* Deferred.make<{ url: string; token: string }, BadUsage | Unexpected>()
    const listened = (line: string) => {
      const said = JSON.parse(line)
      const failure = said.error && new BadUsage({ detail: said.error.message.replace(/\. [^.]*\.$/, "") })
      return Deferred.complete(address, failure ?? Effect.succeed(said))
    }
    const serving = yield* withChild(
      [process.execPath, entry, "dashboard", "--json", ...(port === undefined ? [] : ["--port", `${port}`])],
      { cwd: repo, env, stdio: ["ignore", "pipe", "ignore"] },
      (child) => Stream.runForEach(outputLines(child), listened)
    ).pipe(
      Effect.merge,
      Effect.tap(() => Deferred.fail(address, new Unexpected({ detail: "the dashboard ended before it listened" }))),
      Effect.forkScoped
    )
    yield* Deferred.await(address)

    const ids = new Map<string, string>()
    const start = ({ title, prompt, script, after, flags = [], isSecond }: Task, more: ReadonlyArray<string> = []) =>
      Effect.gen(function* () {
        yield* progress(`Starting "${title}"`)
        model.on(prompt, script)
        const launcher = isSecond && secondHarness ? secondHarness.id : harness
        const options = ["--name", title, "--launcher", launcher, ...flags, ...more, "--json"]
        const { id } = JSON.parse((yield* quietly(["spex", "session", "new", prompt, ...options])).stdout)
        ids.set(title, id)
        for (const { command, exitCode } of after) yield* quietly(["spex", "session", command, id], exitCode)
      })
    yield* Effect.forEach(tasks, (task) => start(task), { concurrency: 3 })
    playground.write(`${repo}/spex.local.json`, JSON.stringify({ maxActive, showHeadless: true }))
    for (const task of queuedTasks) yield* start(task, task.follows ? ["--after", ids.get(task.follows) ?? ""] : [])

    yield* progress("")
    yield* announce(yield* Deferred.await(address), advice)
    yield* serving.await
    return null
  })
