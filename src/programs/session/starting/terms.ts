/** All that a launch's options come to, before anything is made. It is the same for every task of one import. */

import { Effect, Schema, Struct } from "effect"
import { limits } from "../../../domain/limits.ts"
import { branchName, shortId } from "../../../domain/naming.ts"
import type { Fields, Session } from "../../../domain/record/session.ts"
import { newSession, withFields } from "../../../domain/record/session.ts"
import { withSpec } from "../../../domain/spec-text.ts"
import { worktreePath } from "../../../domain/state-paths.ts"
import { Git, Processes, Project, Remotes, SessionStore } from "../../../services/index.ts"
import { resolveLauncher } from "../../config/launchers.ts"
import { loadConfig } from "../../config/load.ts"
import { requireInitialised } from "../../config/manifest.ts"
import { harnessNamed } from "../../harness/registry.ts"
import { upstreamOf } from "../../landed/forge.ts"
import { claimIn } from "../../specs/nodes/claim.ts"
import { readImages } from "../agent/images.ts"
import { chooseBase } from "./base.ts"
import { instructionsFor, LaunchInstructions, placeAhead, sessionsToAwait } from "./instructions.ts"
import { LaunchOptions, startingFolder, withOverrides } from "./options.ts"

export const TaskOptions = Schema.Struct({ ...LaunchOptions.fields, ...LaunchInstructions.fields })
export type TaskOptions = typeof TaskOptions.Type

/** The short id names a worktree and a folder of refs, so it has to be unique too. */
export const freshIds = (count: number) =>
  Effect.gen(function* () {
    const [taken, { newId }] = [new Set((yield* (yield* SessionStore).ids).map(shortId)), yield* Processes]
    const fresh = Effect.repeat(newId, { while: (id) => taken.has(shortId(id)) })
    return yield* Effect.replicateEffect(
      Effect.tap(fresh, (id) => taken.add(shortId(id))),
      count
    )
  })

export const freshId = Effect.map(freshIds(1), ([id = ""]) => id)

/** The prompt with the spec of the node that it claims, and that node. */
export const withClaim = (prompt: string, specs: Parameters<typeof claimIn>[1]) =>
  Effect.map(claimIn(prompt, specs), (claim) => ({
    text: claim === null ? prompt : withSpec(prompt, claim, limits.messageCharacters),
    node: claim?.id ?? null
  }))

/** The checkout that a command was run in, or the main one from inside a session's. */
export const usersTree = Effect.map(Project, ({ inSessionTree, root, tree }) => (inSessionTree ? root : tree))

/** Work that the forge is to merge starts from the forge's branch, and so has none of the user's unpushed commits. */
export const baseFor = (ref: string | undefined, finish: string | null | undefined) =>
  Effect.gen(function* () {
    const [tree, remotes] = yield* Effect.all([usersTree, Remotes])
    const chosen = yield* chooseBase(tree, ref, { isQuiet: finish === "ship" })
    if (finish !== "ship" || chosen.base === null || chosen.stack !== null) return chosen
    const { remote, branch, name } = yield* upstreamOf(chosen.base)
    const git = yield* Git
    const start = yield* Effect.orElse(git.resolveBase(tree, name), () =>
      Effect.zipRight(remotes.fetch(remote, branch), git.resolveBase(tree, name))
    )
    return { ...chosen, ...start }
  })

export const termsFor = (options: TaskOptions) =>
  Effect.gen(function* () {
    const [config, tree, { stateDir }] = yield* Effect.all([loadConfig, usersTree, Project])
    const launcher = yield* withOverrides(yield* resolveLauncher(config, options.launcher), options)
    const harness = yield* harnessNamed(launcher.harness)
    const images = yield* readImages(harness, options.images)
    yield* requireInitialised(harness.surface.id)
    const { after: parents, ...base } = yield* baseFor(options.base, options.finish ?? config.finish)
    const instructions = yield* instructionsFor(options, base, config)
    const { after, followed } = yield* sessionsToAwait([...parents, ...(options.after ?? [])])
    const [below, place] = [yield* startingFolder("", base.baseCommit), options.first ? yield* placeAhead(null) : null]

    /** A record on these terms. */
    const draft = (own: Pick<Session, "id" | "title" | "launcher"> & Fields, at: string) => {
      const worktree = worktreePath(stateDir, own.id)
      const branch = branchName(config.branchPrefix ?? "spex", own.id, own.title)
      const usual = { origin: "dispatched", worktree, cwd: worktree + below, branch, ...base } as const
      const groups = { instructions: { ...instructions, after }, queue: { followed, ...(place && { place }) } }
      return withFields(newSession({ ...usual, ...Struct.pick(own, "id", "title", "launcher"), ...groups }, at), own)
    }
    const specs = options.base === undefined ? { tree } : { commit: base.baseCommit }
    return { config, base: base.base, launcher, harness, images, after, followed, place, specs, draft }
  })
