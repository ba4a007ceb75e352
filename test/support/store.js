import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs"
import { Effect, Layer } from "effect"
import { newSession } from "../../src/domain/record/session.ts"
import { FilesLive } from "../../src/layers/files.ts"
import { HookPlaneLive } from "../../src/layers/hook-plane/live.ts"
import { ProcessProbeLive } from "../../src/layers/process/probe.ts"
import { LocksLive, SessionStoreLive, StoreRepairLive } from "../../src/layers/store/live.ts"
import { Installation, Project } from "../../src/services/index.ts"

export const scratchFolder = Effect.acquireRelease(
  Effect.sync(() => realpathSync(mkdtempSync("/var/tmp/spex-"))),
  (folder) => Effect.sync(() => rmSync(folder, { recursive: true, force: true }))
)

export const storeAt = (folder) => {
  const [home, root] = [`${folder}/state`, `${folder}/repo`]
  mkdirSync(root, { recursive: true })
  const project = {
    root,
    commonDir: `${root}/.git`,
    stateDir: `${home}/projects/p`,
    cwd: root,
    tree: root,
    inSessionTree: false
  }
  return Layer.mergeAll(SessionStoreLive, LocksLive, StoreRepairLive, HookPlaneLive, FilesLive).pipe(
    Layer.provideMerge(ProcessProbeLive),
    Layer.provideMerge(Layer.succeed(Project, project)),
    Layer.provideMerge(
      Layer.succeed(Installation, {
        home,
        userHome: folder,
        node: process.execPath,
        entry: `${folder}/spex.cjs`,
        version: "0"
      })
    )
  )
}

/** The live store, hook plane and probe, in a folder that goes with the layer. */
export const ScratchLive = Layer.unwrapScoped(Effect.map(scratchFolder, storeAt))

export const sampleSession = (id, fields = {}) =>
  newSession(
    {
      id,
      title: "task",
      launcher: { name: "codex-headless", harness: "codex-headless", command: ["codex"], settings: {} },
      origin: "dispatched",
      worktree: "/nowhere",
      branch: `spex/${id}/task`,
      base: "main",
      baseCommit: null,
      ...fields
    },
    "2030-01-01T00:00:00.000Z"
  )
