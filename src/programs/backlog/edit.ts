import { Effect, Schema, Struct } from "effect"
import { listOption, switchOption, textOption } from "../../domain/command.ts"
import { BadUsage, OptionUnsupported, SessionStarted } from "../../domain/errors/index.ts"
import type { SessionId } from "../../domain/ids.ts"
import { checkText, limits } from "../../domain/limits.ts"
import { branchName, headline, shortId } from "../../domain/naming.ts"
import type { Message } from "../../domain/record/outbox.ts"
import { queuedIn, revise } from "../../domain/record/outbox.ts"
import { inTurn, isUnstarted, wasHandedOver } from "../../domain/record/pending-work.ts"
import { requeue } from "../../domain/record/retry.ts"
import type { Session } from "../../domain/record/session.ts"
import { withFields } from "../../domain/record/session.ts"
import { editTask } from "../../domain/record/steps.ts"
import { together, when } from "../../domain/record/transition.ts"
import { Locks, SessionStore } from "../../services/index.ts"
import { launcherForLater } from "../config/launchers.ts"
import type { LoadedConfig } from "../config/load.ts"
import { loadConfig } from "../config/load.ts"
import { requireInitialised } from "../config/manifest.ts"
import { harnessNamed } from "../harness/registry.ts"
import { findSessionId } from "../observe/sessions.ts"
import { change, now, summonSupervisor } from "../records/change.ts"
import { listRecords } from "../records/damage.ts"
import { freshView } from "../records/views.ts"
import { instructionsFor, placeAhead, sessionsToAwait } from "../session/starting/instructions.ts"
import { withOverrides } from "../session/starting/options.ts"
import { baseFor, TaskOptions, usersTree, withClaim } from "../session/starting/terms.ts"
import { steppingIn } from "../session/step-in.ts"
import { requireUnclaimed } from "../specs/nodes/claim.ts"

export const EditOptions = Schema.Struct({
  prompt: textOption("--prompt <text>", "its new prompt"),
  title: textOption("--name <title>", "its new title"),
  ...TaskOptions.omit("images", "after").fields,
  after: listOption("--after <session>", "start after these sessions instead, or after none; repeat it for more"),
  before: textOption("--before <session>", "put it just ahead of that task in the queue"),
  last: switchOption("--last", "put it at the end of the queue")
})
export type EditOptions = typeof EditOptions.Type

/** Fails if one of these sessions waits for this one, directly or not. */
const requireNoCycle = (id: SessionId, after: ReadonlyArray<SessionId>, sessions: ReadonlyArray<Session>) => {
  const [reached, byId] = [new Set(after), new Map(sessions.map((one) => [one.id, one]))]
  for (const one of reached) for (const next of byId.get(one)?.instructions.after ?? []) reached.add(next)
  return reached.has(id) ? new BadUsage({ detail: `Session ${shortId(id)} would then wait for itself` }) : Effect.void
}

const newPlace = ({ first, last, before }: EditOptions, sessions: ReadonlyArray<Session>) =>
  Effect.gen(function* () {
    if ([first, last, before].filter(Boolean).length > 1)
      return yield* new BadUsage({ detail: "Give one of --first, --before and --last" })
    if (last) return [Math.max(Date.parse(yield* now), (sessions.at(-1)?.queue.place[0] ?? 0) + 1), 0]
    return first || before ? yield* placeAhead(before ? yield* findSessionId(before) : null) : null
  })

/** What is not given stays as it is, and takes no default from the configuration. */
const newInstructions = (session: Session, changes: EditOptions, config: LoadedConfig) =>
  Effect.gen(function* () {
    const was = session.instructions
    const reviewer = changes.reviewer ?? (changes.finish === "none" ? "none" : (was.reviewer?.name ?? "none"))
    const finish = changes.finish ?? was.finish ?? (reviewer === "none" ? "none" : "verify")
    const made = yield* instructionsFor({ ...changes, finish, reviewer }, session, config)
    return { ...made, maxMinutes: changes.maxMinutes ?? was.maxMinutes, maxTokens: changes.maxTokens ?? was.maxTokens }
  })

const newLauncher = ({ launcher }: Session, changes: EditOptions, config: LoadedConfig, prompt: Message) =>
  Effect.gen(function* () {
    const chosen = changes.launcher === undefined ? launcher : yield* launcherForLater(config, changes.launcher)
    const { id: harness, surface, driver } = yield* harnessNamed(chosen.harness)
    yield* requireInitialised(surface.id)
    if (prompt.images?.length && !driver.capabilities.images)
      return yield* new OptionUnsupported({ harness, problem: "can't be sent images" })
    return yield* withOverrides(chosen, changes)
  })

/** Changes a task that has not started. */
export const edit = Effect.fn("edit")(function* (id: SessionId, changes: EditOptions) {
  const [store, locks, config] = yield* Effect.all([SessionStore, Locks, loadConfig])
  if (Object.values(changes).every((value) => value === undefined))
    return yield* new BadUsage({ detail: "Say what to change" })
  const unstarted = Effect.filterOrFail(
    store.read(id),
    (one) => isUnstarted(one) && !inTurn(one) && !(wasHandedOver(one) && changes.base !== undefined),
    () => new SessionStarted({ sessionId: id })
  )
  // Whoever is starting the task holds its ticket for as long as its setup takes.
  yield* unstarted
  yield* locks.lock("claims", "1 minute")
  yield* locks.acquireTicket(id)
  const [session, { sessions }, tree] = yield* Effect.all([unstarted, listRecords, usersTree])
  const [prompt = { id, text: "" }] = queuedIn(session, yield* store.timeline(id))

  const ref =
    changes.base ?? (changes.finish === "ship" && session.stack === null ? (session.base ?? undefined) : undefined)
  const { after: parents = [], ...base } =
    ref === undefined ? {} : yield* baseFor(ref, changes.finish ?? session.instructions.finish)
  const selectors = changes.after?.filter((one) => one !== "none") ?? session.instructions.after
  const { after, followed } = yield* sessionsToAwait([...parents, ...selectors])
  yield* requireNoCycle(id, after, sessions)
  const text =
    changes.prompt === undefined ? undefined : yield* checkText("prompt", changes.prompt, limits.messageCharacters)
  const claimed = text === undefined ? null : yield* withClaim(text, { tree })
  if (claimed?.node) yield* requireUnclaimed(claimed.node, id)
  const followsPrompt = text !== undefined && session.title === headline(prompt.text)
  const title = yield* checkText(
    "title",
    changes.title ?? (followsPrompt ? headline(text) : session.title),
    limits.titleCharacters
  )
  const branchFor = (name: string) => branchName(config.branchPrefix ?? "spex", id, name)
  const place = yield* newPlace(changes, sessions)

  const edited = editTask({
    ...{ title, ...base, ...(claimed && Struct.pick(claimed, "node")) },
    // A task that was never prepared has no branch yet.
    ...(session.branch === branchFor(session.title) && session.ports === null && { branch: branchFor(title) }),
    launcher: yield* newLauncher(session, changes, config, prompt),
    instructions: { ...(yield* newInstructions(withFields(session, base), changes, config)), after },
    queue: { followed: [...new Set([...session.queue.followed, ...followed])], ...(place && { place }) }
  })
  const isOnlyMoved = Object.entries(changes).every(
    ([key, value]) => value === undefined || ["first", "last", "before"].includes(key)
  )
  const steps = isOnlyMoved
    ? editTask({ queue: { ...(place && { place }) } })
    : together(
        edited,
        when(() => claimed !== null, revise({ id, text: claimed?.text ?? "", images: prompt.images ?? [] })),
        yield* steppingIn,
        requeue
      )
  return yield* freshView(yield* Effect.tap(change(id, steps), summonSupervisor))
}, Effect.scoped)
