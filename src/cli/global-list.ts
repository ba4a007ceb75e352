import { Effect, Either } from "effect"
import type { ListOptions } from "../programs/observe/sessions.ts"
import { listSessions } from "../programs/observe/sessions.ts"
import { inEachRepository, listRepositories } from "../repositories.ts"
import { Reporter } from "../services/index.ts"
import { entry } from "./entry.ts"
import { refuseHere, shown } from "./run.ts"
import { sessionTable } from "./session-text.ts"
import { oneLine, paint } from "./text.ts"

/** The sessions of every repository. One that can't be read is named, and the rest are still listed. */
export const globalList = (options: ListOptions) =>
  Effect.gen(function* () {
    const { notice } = yield* Reporter
    const { repositories, unreadable } = yield* listRepositories(entry)
    yield* refuseHere
    const groups = []
    for (const { message } of unreadable) yield* notice(`spex: ${message}`)
    for (const {
      repository: { root },
      result
    } of yield* inEachRepository(entry, repositories, listSessions(options))) {
      if (Either.isLeft(result)) {
        yield* notice(`spex: Left out ${oneLine(root)}. ${result.left.message}`)
        continue
      }
      const { sessions, corrupt } = result.right
      for (const { message } of corrupt) yield* notice(`spex: ${message}`)
      if (sessions.length > 0) groups.push({ root, sessions })
    }
    const tables = groups.map(({ root, sessions }) => `${paint("bold", oneLine(root))}\n${sessionTable(sessions)}`)
    return shown(
      groups.flatMap(({ root, sessions }) => sessions.map((session) => ({ ...session, repository: root }))),
      () => tables.join("\n\n") || sessionTable([])
    )
  })
