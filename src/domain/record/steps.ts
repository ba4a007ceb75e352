import type { SessionId } from "../ids.ts"
import { shortId } from "../naming.ts"
import type { Usage } from "../observation.ts"
import type { Launcher } from "./launcher.ts"
import { markStopped, stand } from "./lifecycle.ts"
import type { Message } from "./outbox.ts"
import { promise } from "./outbox.ts"
import { isUnstarted } from "./pending-work.ts"
import { phaseOf } from "./phase.ts"
import type { Fields, Session, SessionStep } from "./session.ts"
import type { Actor } from "./standing.ts"
import { asking, queued, working } from "./standing.ts"
import type { Transition } from "./transition.ts"
import { amend, amendWith, logged, remark, together, when } from "./transition.ts"

/** The transitions of spex's own long steps: preparing a worktree, checking work, and landing it. */

export const hasStep = ({ state: { step } }: Session, { by, process }: Omit<SessionStep, "name">) =>
  step?.by === by && step.process.pid === process.pid && step.process.start === process.start

export const beginStep = (step: SessionStep) => amend({ state: { step } })

const clearStep = amend({ state: { step: null } })

/** Leaves alone a step that someone else has begun since. */
export const endStep = (step: Omit<SessionStep, "name">) => when((session) => hasStep(session, step), clearStep)

/** Leaves the launch to the supervisor. */
export const enqueue = together(amend({ queue: { wasQueued: true } }), stand(queued()))

/** Gives a queued task its slot. */
export const beginPreparing = (step: Omit<SessionStep, "name">) =>
  together(stand(working), beginStep({ ...step, name: "preparing" }))

/** What a task that has waited is given as it starts. */
export const placeAt = (place: Pick<Session, "launcher" | "baseCommit" | "ports">) => amend(place)

/** What `edit` changes of a task that has not started. */
export const editTask = (
  fields: Pick<
    Fields,
    "title" | "launcher" | "branch" | "base" | "baseCommit" | "stack" | "node" | "instructions" | "queue"
  >
) => amend(fields)

/** Queues the session for another agent, which starts a conversation of its own in the same worktree. */
export const handedOver =
  (launcher: Launcher, prompt: Message, usage: Usage | null, by: Actor): Transition =>
  (session, at) => {
    const { nativeId, earlier } = session.agent
    const last = isUnstarted(session) ? [] : [{ launcher: session.launcher, nativeId, usage }]
    return together(
      amend({
        launcher,
        state: { stopped: false, provisional: null },
        agent: { nativeId: null, process: null, turn: null, outbox: [], earlier: [...earlier, ...last] },
        gates: { toolFailures: null, hookFailure: null, specsSeen: [] },
        instructions: { allowed: [] },
        queue: { wasQueued: true, failure: null, limitHit: null, stall: null }
      }),
      logged({ type: "handedOver", by, from: session.launcher.name, to: launcher.name }),
      promise(prompt),
      stand(queued())
    )(session, at)
  }

/** For a stop. The process that runs the step gives it up, and a task that was being prepared keeps its place in the queue. */
export const callOffStep = together(
  when(
    (session) => phaseOf(session).name === "preparing" && session.agent.nativeId === null,
    enqueue,
    markStopped(null)
  ),
  when(({ state }) => state.step !== null, clearStep)
)

/** `base` is the branch that has the work of the session which it waited for. */
export const forerunnerLanded = (id: SessionId, base: string | null) =>
  stopsWaitingFor(
    id,
    amendWith(({ queue }) => ({ base, queue: { followed: [...queue.followed, id] } })),
    remark(`${shortId(id)} has landed.`)
  )

export const forerunnerClosed = (id: SessionId, title: string, own: SessionId) =>
  stopsWaitingFor(
    id,
    stand(
      asking(
        "forerunnerClosed",
        `It was to start after "${title}" (${shortId(id)}), which was closed without landing. To start it anyway, run "spex session retry ${shortId(own)}".`
      )
    )
  )

const stopsWaitingFor = (id: SessionId, ...then: ReadonlyArray<Transition>) =>
  when(
    ({ instructions }) => instructions.after.includes(id),
    amendWith(({ instructions }) => ({ instructions: { after: instructions.after.filter((other) => other !== id) } })),
    ...then
  )
