import { fileURLToPath, pathToFileURL } from "node:url"
import { Effect } from "effect"
import { CommandMissing, Unexpected } from "../../domain/errors/index.ts"
import { shellWord } from "../../domain/naming.ts"
import { demoAgent, secondDemoAgent } from "../../harnesses/registry.ts"
import { openPlayground } from "../../layers/demo/playground.ts"
import { run } from "../../layers/node/run.ts"
import { findOnPath, isProgram } from "../../layers/process/processes.ts"
import { entry } from "../entry.ts"
import { emit, wantsJson } from "../run.ts"
import { indent, paint, plain } from "../text.ts"

/** A clone of spex has each agent among its development packages. */
const inClone = (path: string) => {
  const program = new URL(`../node_modules/${path}`, pathToFileURL(entry))
  return isProgram(fileURLToPath(program)) ? fileURLToPath(program) : undefined
}

const runs = (program: string) =>
  Effect.match(run([program, "--version"]), { onFailure: () => false, onSuccess: ({ exitCode }) => exitCode === 0 })

/** A playground that goes with the scope, and ways to narrate what is run in it. */
export const openStageNamed = (repositoryName: string) =>
  Effect.gen(function* () {
    const [command = ""] = demoAgent.harness.command
    const program = findOnPath(command) ?? inClone(demoAgent.inClone)
    if (program === undefined) return yield* new CommandMissing({ command })
    const { harness: other, agent, inClone: path } = secondDemoAgent
    // The second agent's sandbox needs these two. The clone's comes first, as what "npm start" puts on the PATH is only a placeholder.
    const found = ["bwrap", "socat"].every(findOnPath) && (inClone(path) ?? findOnPath(other.command[0] ?? ""))
    const second = found && (yield* runs(found)) && found
    const others = second ? [{ program: second, agent }] : []
    const playground = yield* Effect.acquireRelease(
      Effect.promise(() => openPlayground({ entry, program, agent: demoAgent.agent, others, repositoryName })),
      (open) => Effect.promise(open.close)
    )

    const steps: Array<{ command: string; exitCode: number; output: string }> = []
    const say = (text: string) => (wantsJson ? Effect.void : emit(null, () => text))

    /** Runs a command for real. The demo fails if it ends any other way than `expected`. */
    const quietly = (argv: ReadonlyArray<string>, expected = 0) =>
      Effect.promise(() => (argv[0] === "spex" ? playground.spex(argv.slice(1)) : playground.exec(argv))).pipe(
        Effect.uninterruptible,
        Effect.filterOrFail(
          ({ exitCode }) => exitCode === expected,
          ({ exitCode, stdout, stderr }) =>
            new Unexpected({ detail: `"${argv.join(" ")}" exited ${exitCode}: ${stderr || stdout}` })
        )
      )

    const show = (argv: ReadonlyArray<string>, expected = 0) =>
      Effect.gen(function* () {
        const command = argv.map(shellWord).join(" ")
        yield* say(paint("cyan", `  $ ${command}`))
        const { exitCode, stdout, stderr } = yield* quietly(argv, expected)
        const output = (stderr + stdout).trimEnd()
        steps.push({ command, exitCode, output })
        yield* say(indent(plain(output), "    "))
        return stdout
      })

    return {
      playground,
      harness: demoAgent.harness.id,
      /** Null if the second agent can't run here. */
      secondHarness: second ? other : null,
      steps,
      quietly,
      show,
      heading: (text: string) => say(`\n${paint("bold", text)}`)
    }
  })

export const openStage = openStageNamed("project")
