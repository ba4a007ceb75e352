import { Effect } from "effect"
import { Landing, Project } from "../../services/index.ts"
import { live } from "../live.ts"
import { diffOf } from "./changes.ts"
import { copyIncluded } from "./include.ts"
import { makeLandingCommit } from "./merge.ts"
import { forget, land, recover, requireClear, unfinished } from "./move-base.ts"
import { changesOf, previewMerge } from "./preview.ts"
import { dropSaved, savedBytes, savedRefs } from "./saved.ts"
import { inventoryOf, specsAt } from "./specs.ts"
import { initialiseSubmodules } from "./submodules.ts"
import { trialTree } from "./trial.ts"
import { helperCommandsIn } from "./user-settings.ts"
import { hooksFolderOf } from "./users-hooks.ts"

export const LandingLive = live(
  Landing,
  Effect.map(Project, (project) =>
    Landing.of({
      furnish: (tree, work) => Effect.zipRight(initialiseSubmodules(project, tree, work), copyIncluded(project, tree)),
      hooksFolder: hooksFolderOf(project),
      helperCommands: helperCommandsIn(project.root),
      specsAt: (commit) => specsAt(project, commit),
      inventory: inventoryOf(project),
      changes: (checkout, head) => changesOf(project, checkout, head),
      diff: (from, to) => diffOf(project, from, to),
      preview: (checkout, head, scope) => previewMerge(project, checkout, head, scope),
      commit: (checkout, preview, how) => makeLandingCommit(project, checkout, preview, how),
      requireClear: (plan) => requireClear(project, plan),
      trialTree: (commit) => trialTree(project, commit),
      land: (plan, work) => land(project, plan, work),
      unfinished: unfinished(project),
      recover: recover(project),
      forget: forget(project),
      savedRefs: savedRefs(project),
      savedBytes: (refs) => savedBytes(project, refs),
      dropSaved: (refs) => dropSaved(project, refs)
    })
  )
)
