import { Effect } from "effect"
import { proposeCommands, telling } from "../../domain/project-commands.ts"
import { Files, logFailureAs, Project } from "../../services/index.ts"

/** The `setup` and `check` that suit the main checkout's files. */
export const proposedCommands = Effect.gen(function* () {
  const [files, { root }] = yield* Effect.all([Files, Project])
  const present = yield* Effect.filter(telling, (name) => files.exists(`${root}/${name}`))
  const texts = yield* Effect.forEach(present, (name) =>
    /lock/i.test(name)
      ? Effect.succeed(null)
      : files.read(`${root}/${name}`).pipe(logFailureAs(`Reading ${name}`, null))
  )
  return proposeCommands(new Map(present.map((name, index) => [name, texts[index] ?? ""])))
})
