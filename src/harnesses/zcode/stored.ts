import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { runFolder } from "../../domain/state-paths.ts"
import { Project } from "../../services/index.ts"

/** What a launched run leaves beside its record. */
export const runFiles = (sessionId: SessionId) =>
  Effect.map(Project, ({ stateDir }) => {
    const folder = runFolder(stateDir, sessionId)
    return {
      folder,
      stream: `${folder}/stream.jsonl`,
      errors: `${folder}/stderr.log`,
      waiter: `${folder}/waiter.json`,
      exit: `${folder}/exit-code`
    }
  })
