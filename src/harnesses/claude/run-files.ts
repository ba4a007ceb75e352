/** What a turn of Claude Code is given, and what it leaves. */
import { Effect } from "effect"
import type { SessionId } from "../../domain/ids.ts"
import type { Session } from "../../domain/record/session.ts"
import { AgentHost, foldersDownTo } from "../../services/index.ts"
import { keptFolder } from "../shared/keeper/stored.ts"
import { settingsFolder, surfaceId } from "./hooks.ts"

export const runFiles = (id: SessionId) =>
  Effect.map(keptFolder({ agent: { id: surfaceId }, session: { id } }), (folder) => ({
    folder,
    settings: `${folder}/settings.json`,
    shellStart: `${folder}/shell-start.sh`,
    wrapper: `${folder}/wrapper.sh`,
    servers: `${folder}/servers.json`
  }))

/** Where the sandbox puts placeholder files: each folder from the working one up to the tree's root, and its settings. */
export const protectedFolders = ({ worktree, cwd }: Session) =>
  foldersDownTo(worktree, cwd).flatMap((folder) => [folder, `${folder}/${settingsFolder}`])

export const removePlaceholders = (session: Session) =>
  Effect.flatMap(AgentHost, (host) =>
    Effect.forEach(protectedFolders(session), host.removeMountPoints, { discard: true })
  )
