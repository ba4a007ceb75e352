/** What a page needs that no single program gives. */
import { Cache, Effect, Either, Fiber, Option, Struct } from "effect"
import { approvalId } from "../domain/approval.ts"
import { literalsOf } from "../domain/command.ts"
import type { Setting } from "../domain/config.ts"
import type { SessionId } from "../domain/ids.ts"
import type { Launcher } from "../domain/record/launcher.ts"
import { shownAs } from "../domain/record/phase.ts"
import { listLaunchers } from "../programs/config/launchers.ts"
import { loadConfig } from "../programs/config/load.ts"
import { readManifest } from "../programs/config/manifest.ts"
import { controlOf, harnessNamed } from "../programs/harness/registry.ts"
import { type ReviewOptions, review } from "../programs/landing/review.ts"
import { conversation, findSession } from "../programs/observe/sessions.ts"
import { baseResults } from "../programs/records/base-results.ts"
import { checkLog } from "../programs/records/check-log.ts"
import { listRecords } from "../programs/records/damage.ts"
import { requestsOf } from "../programs/session/approvals.ts"
import { listSpecs, readSpecIn } from "../programs/specs/list.ts"
import { parseSpecs, specFilesHere } from "../programs/specs/nodes/load.ts"
import { Diffs, Files, Git, Harnesses, Project, Remotes, Reporter, SessionStore } from "../services/index.ts"

/** The note conversation, and why nothing can be added to it from here, if that is so. */
export const conversationOf = (id: SessionId) =>
  Effect.gen(function* () {
    const refusal = yield* controlOf(yield* (yield* SessionStore).read(id)).pipe(
      Effect.as(null),
      Effect.catchTag("NoControlChannel", ({ summary }) => Effect.succeed(summary))
    )
    return { events: yield* conversation(id), refusal }
  })

/** Unlike `listSpecs`, this looks into no session's tree. */
const nodeChoices = Effect.gen(function* () {
  const { sessions } = yield* (yield* SessionStore).list
  const specs = yield* Effect.flatMap(specFilesHere, parseSpecs)
  return specs.map(({ id, title }) => ({ id, title: title ?? "", claimed: sessions.some(({ node }) => node === id) }))
})

/**
 * Which of the form's fields a launcher's agent has any use for, and whether the picker lists it unasked. It leaves out an
 * agent that is not set up, and a headless launcher whose agent has another.
 */
const withAbilities = <A extends { readonly launcher: Launcher; readonly headless: boolean }>(choice: A) =>
  Effect.gen(function* () {
    const [{ settings, driver, surface }, { rows }] = [yield* harnessNamed(choice.launcher.harness), yield* Harnesses]
    const hasInterface = rows.some((row) => row.surface === surface && !row.headless)
    const valuesOf = (setting: Setting | undefined) => (setting ? literalsOf(setting.schema.ast) : null)
    return {
      ...choice,
      isSetUp: (yield* readManifest).surfaces.includes(surface.id),
      isListed: !(choice.headless && hasInterface),
      takes: {
        ...{ model: valuesOf(settings.model), effort: valuesOf(settings.effort) },
        ...Struct.pick(driver.capabilities, "images", "messages")
      }
    }
  })

export const launchOptions = Effect.gen(function* () {
  const [config, git, { root, tree, inSessionTree }] = yield* Effect.all([loadConfig, Git, Project])
  return {
    launchers: yield* Effect.forEach(yield* listLaunchers(config), withAbilities),
    finish: config.finish ?? null,
    reviewer: config.reviewer ?? null,
    showHeadless: config.showHeadless ?? false,
    base: (yield* git.position(inSessionTree ? root : tree)).branch,
    // A project whose specs can't be read can still start a session.
    nodes: yield* Effect.orElseSucceed(nodeChoices, () => [])
  }
})

/** So many paths fit on any command line. With more, the whole diff is taken. */
const mostPaths = 200

/**
 * A review, the command that a merge would have to pass, and the remote's branch that it could be pushed for instead. `drift`
 * is the diff from the merged files to the session's own, by which a comment's lines are numbered.
 */
export const reviewOf = (id: SessionId, options: ReviewOptions) =>
  Effect.gen(function* () {
    const [found, { check }, remotes] = yield* Effect.all([review(id, options), loadConfig, Remotes])
    const upstream = found.base === null ? null : yield* remotes.upstreamOf(found.base)
    const { merged, head, files, diff, showsLanded, session } = found
    const paths = files.length > mostPaths ? [] : files.map(({ path }) => path)
    const drift = diff && merged && head && !showsLanded ? (yield* (yield* Diffs).diff(merged, head, paths)).text : ""
    const remote = session.origin === "dispatched" ? (upstream?.name ?? null) : null
    return { ...found, drift, check: check ?? null, hasRemote: remote !== null, upstream: remote }
  })

/** What the supervisor's check is printing, and how the check stands on each base that unattended work is for. */
export const trainOf = Effect.gen(function* () {
  const [{ sessions }, results, git, { root }] = yield* Effect.all([listRecords, baseResults, Git, Project])
  const names = new Set(sessions.flatMap(({ base, instructions }) => (instructions.finish !== null && base) || []))
  const bases = yield* Effect.forEach(names, (base) =>
    Effect.map(Effect.option(git.resolveBase(root, base)), (tip) => {
      const result = results.find(({ commit }) => commit === Option.getOrNull(tip)?.baseCommit)
      return result ? [{ base, commit: result.commit, failure: result.failure }] : []
    })
  )
  return { output: yield* checkLog, bases: bases.flat() }
})

/** What the agent says that it waits on. Where it can't be asked, the record's own request stands in for that. */
export const requestsShown = (id: SessionId) =>
  Effect.gen(function* () {
    const asked = yield* Effect.either(requestsOf(id))
    if (Either.isRight(asked) && asked.right.length > 0) return asked.right
    const session = yield* (yield* SessionStore).read(id)
    const [{ approval }, { note }] = [session.state, shownAs(session)]
    if (approval === null) return yield* asked
    const recorded = approvalId(approval)
    return [{ id: recorded, lastingId: recorded, kind: "command" as const, text: note ?? "", form: null }]
  })

/** The node tree, which sessions' overlays are missing from it, and the claims on nodes that it doesn't have. */
export const specTree = Effect.gen(function* () {
  const notices: Array<string> = []
  const notice = (text: string) => Effect.sync(() => void notices.push(text))
  const nodes = yield* Effect.provideService(listSpecs, Reporter, { ...Reporter.defaultValue(), notice })
  const { sessions } = yield* (yield* SessionStore).list
  const lostClaims = sessions.flatMap(({ id, node }) =>
    node === null || nodes.some((one) => one.id === node) ? [] : [{ node, session: id }]
  )
  return { nodes, notices, lostClaims }
})

/** `path` picks one of two nodes that share an id, and `session` reads that session's tree, committed or not. */
export const specText = (id: string, { path, session }: Readonly<Partial<Record<string, string>>>) =>
  Effect.gen(function* () {
    const files =
      session === undefined ? yield* specFilesHere : yield* (yield* Files).specs((yield* findSession(session)).worktree)
    return yield* readSpecIn(path === undefined ? files : files.filter((file) => file.path === path), id)
  })

/** For a read that starts processes: tabs that ask at about the same time get one answer, which none of them can abort. */
export const shared = <A, E, R>(lookup: (id: SessionId) => Effect.Effect<A, E, R>) =>
  Effect.map(
    Cache.make({
      capacity: 64,
      timeToLive: "1 second",
      // In a fiber of its own, so that its deadlines can still interrupt it.
      lookup: (id: SessionId) => Effect.flatMap(Effect.forkDaemon(Effect.interruptible(lookup(id))), Fiber.join)
    }),
    (cache) => (id: SessionId) => Effect.uninterruptible(cache.get(id))
  )
