import { Effect } from "effect"
import { Diffs, GitSettings, Landing, Project } from "../../services/index.ts"
import { live } from "../live.ts"
import { oddFiles, readFilesAt, withPathsFrom } from "./blobs.ts"
import { diffOf } from "./changes.ts"
import { makeLandingCommit, makeRevertCommit } from "./merge.ts"
import { forget, land, recover, requireClear, unfinished } from "./move-base.ts"
import { changesBetween, changesOf, previewMerge } from "./preview.ts"
import { startOfWork } from "./provenance.ts"
import { sandboxLimits, trySigning } from "./sandbox-limits.ts"
import { inventoryOf, specsAt } from "./specs.ts"
import { trialTree } from "./trial.ts"
import { helperCommandsIn } from "./user-settings.ts"
import { hooksFolderOf } from "./users-hooks.ts"

export const LandingLive = live(
  Landing,
  Effect.map(Project, (project) =>
    Landing.of({
      preview: (checkout, head, scope) => previewMerge(project, checkout, head, scope),
      commit: (checkout, preview, how) => makeLandingCommit(project, checkout, preview, how),
      revert: (branch, { from, to }, how) => makeRevertCommit(project, branch, from, to, how),
      withPathsFrom: (commit, from, paths) => withPathsFrom(project, commit, from, paths),
      requireClear: (plan) => requireClear(project, plan),
      trialTree: (commit, by) => trialTree(project, commit, by),
      land: (plan, work) => land(project, plan, work),
      unfinished: unfinished(project),
      recover: recover(project),
      forget: forget(project)
    })
  )
)

export const DiffsLive = live(
  Diffs,
  Effect.map(Project, (project) =>
    Diffs.of({
      specsAt: (commit) => specsAt(project, commit),
      inventory: inventoryOf(project),
      changes: (checkout, head) => changesOf(project, checkout, head),
      read: (commit, paths) => readFilesAt(project, commit, paths),
      between: (from, to) => changesBetween(project, from, to),
      startOfWork: (checkout, head) => startOfWork(project, checkout, head),
      oddFiles: (change) => oddFiles(project, change),
      diff: (from, to, paths) => diffOf(project, from, to, paths)
    })
  )
)

export const GitSettingsLive = live(
  GitSettings,
  Effect.map(Project, (project) =>
    GitSettings.of({
      hooksFolder: hooksFolderOf(project),
      helperCommands: helperCommandsIn(project.root),
      sandboxLimits: sandboxLimits(project),
      trySigning: trySigning(project)
    })
  )
)
