import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import { runFolder } from "../../domain/state-paths.ts"
import { Project } from "../../services/index.ts"
import { surfaceId } from "./hooks.ts"

/** What a launched run leaves beside its record. */
export const runFiles = (sessionId: SessionId) =>
  Effect.map(Project, ({ stateDir }) => {
    const folder = runFolder(stateDir, sessionId)
    return {
      stream: `${folder}/stream.jsonl`,
      task: `${folder}/${surfaceId}/task`,
      home: `${folder}/${surfaceId}/home`
    }
  })
