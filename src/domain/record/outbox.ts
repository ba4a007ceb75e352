/**
 * An agent's "accepted" is not "saved": it drops a steer when the turn is interrupted first, and it can die before
 * it writes a prompt. So each message stays in the record's outbox until it is known to be in the conversation.
 *
 *   sending  about to be sent; nobody has been told that it arrived, and it is not in the timeline
 *   queued   promised to the user and known not to be in the conversation
 *   started  sent to begin a turn
 *   steered  accepted into a running turn, which has not read it yet
 *   read     the agent's prompt hook saw it
 */
import { awaitsMessage, awaitsSubagent } from "../approval.ts"
import type { TurnId } from "../ids.ts"
import type { Image } from "../image.ts"
import { digestOf, partsOfPrompt } from "../prompt-match.ts"
import { endFailureStreak } from "./gate-state.ts"
import { stand } from "./lifecycle.ts"
import { stands } from "./pending-work.ts"
import type { Outgoing, Session } from "./session.ts"
import { working } from "./standing.ts"
import type { StoredEvent } from "./timeline.ts"
import { amend, amendWith, logged, type Transition, together, when } from "./transition.ts"

export interface Message {
  readonly id: string
  readonly text: string
  /** Only a driver with the capability `images` is given any. */
  readonly images?: ReadonlyArray<Image>
  /** Set for a message that spex wrote. */
  readonly by?: "spex"
}

type Content = Pick<Message, "text" | "images">

/** Most messages have no images, and are stored without the field. */
const imagesOf = ({ images = [] }: Pick<Message, "images">) => (images.length === 0 ? {} : { images })

export const messageOf = (id: string, content: Content): Message => ({ id, text: content.text, ...imagesOf(content) })

const editOutbox = (edit: (outbox: ReadonlyArray<Outgoing>, at: string) => ReadonlyArray<Outgoing>) =>
  amendWith(({ agent }, at) => ({ agent: { outbox: edit(agent.outbox, at) } }))

const editEntry = (id: string, fields: Partial<Outgoing>) =>
  editOutbox((outbox) => outbox.map((entry) => (entry.id === id ? { ...entry, ...fields } : entry)))

const isIn =
  (id: string, ...states: ReadonlyArray<Outgoing["state"]>) =>
  (session: Session) =>
    session.agent.outbox.some((entry) => entry.id === id && states.includes(entry.state))

const said =
  (id: string | null, content: Content): Transition =>
  (session, at) => {
    const by = session.agent.outbox.find((entry) => entry.id === id)?.by ?? "user"
    return logged({ type: "message", by, id, text: content.text, ...imagesOf(content) })(session, at)
  }

/** A steer answers only a question that asked for one. After any other request the session goes on asking. */
const turnUnderWay =
  (turnId: TurnId | null): Transition =>
  (session, at) =>
    together(
      when((s) => s.state.approval === null || awaitsMessage(s), stand(working)),
      amend({ agent: { turn: { id: turnId, at } }, state: { provisional: null } })
    )(session, at)

const add = (message: Message, state: Outgoing["state"]) =>
  editOutbox((outbox, at) => [
    ...outbox,
    {
      id: message.id,
      digest: digestOf(message.text),
      ...imagesOf(message),
      ...(message.by && { by: message.by }),
      state,
      turnId: null,
      at
    }
  ])

export const promise = (message: Message) => together(add(message, "queued"), said(message.id, message))

export const intend = (message: Message) => add(message, "sending")

export const withdraw = (id: string) =>
  when(
    isIn(id, "sending"),
    editOutbox((outbox) => outbox.filter((entry) => entry.id !== id))
  )

/**
 * Records that the agent accepted a message. It writes nothing if the prompt hook got there first, as the turn may even
 * be over.
 */
export const accepted = (message: Message, state: "started" | "steered", turnId: TurnId | null) =>
  when(
    isIn(message.id, "sending", "queued", "started"),
    when(isIn(message.id, "sending"), said(message.id, message)),
    turnUnderWay(turnId),
    editEntry(message.id, { state, turnId })
  )

export const isInOutbox = ({ agent: { outbox } }: Session, text: string) => partsOfPrompt(outbox, text).length > 0

/** The agent is about to read a prompt, sent by spex or typed into the agent itself. */
export const promptRead =
  (text: string, turnId: TurnId | null): Transition =>
  (session, at) => {
    const unread = session.agent.outbox.filter(({ state }) => state !== "read")
    const parts = partsOfPrompt(unread, text)
    return together(
      when(() => parts.length === 0, said(null, { text })),
      ...parts.map((part) =>
        when(isIn(part.entry.id, "sending"), said(part.entry.id, { ...part.entry, text: part.text }))
      ),
      when((s) => !awaitsSubagent(s), stand(working)),
      endFailureStreak,
      turnUnderWay(turnId),
      ...parts.map(({ entry }) => editEntry(entry.id, { state: "read", turnId }))
    )(session, at)
  }

/** A turn that reached its Stop hook has saved everything that it read, except what is missing from its transcript. */
export const turnSaved = (turnId: TurnId | null, missing: ReadonlyArray<string> = []) => {
  const saved = (entry: Outgoing) =>
    !missing.includes(entry.id) &&
    (entry.state === "started" || entry.state === "read") &&
    (entry.turnId === null || entry.turnId === turnId)
  return when(
    (session) => session.agent.outbox.some(saved),
    editOutbox((outbox) => outbox.filter((entry) => !saved(entry)))
  )
}

/** Settles entries against the saved conversation while no turn runs. What was promised and is missing is queued again. */
export const checked = (checkedIds: ReadonlyArray<string>, saved: ReadonlySet<string>) =>
  editOutbox((outbox) =>
    outbox.flatMap((entry) => {
      if (!checkedIds.includes(entry.id)) return [entry]
      return saved.has(entry.id) || entry.state === "sending" ? [] : [{ ...entry, state: "queued", turnId: null }]
    })
  )

/**
 * The messages that a turn began with or read. If the turn completed without saving one of them, a hook refused that
 * message.
 */
export const givenTo = ({ agent: { outbox } }: Session, turnId: TurnId) =>
  outbox.filter((entry) => entry.turnId === turnId && (entry.state === "started" || entry.state === "read"))

export const hasUnreadSteer = (session: Session, turnId: TurnId | null) =>
  session.agent.outbox.some((entry) => entry.state === "steered" && entry.turnId === turnId)

/** The message whose prompt hook would find everything already recorded, and so may end before Node starts. */
export const announcedPrompt = (session: Session) => {
  const last = session.agent.outbox.at(-1)
  return stands(session, "working") && last?.state === "started" ? last.id : null
}

/** These messages, oldest first, each in its latest version. */
const messagesIn = (events: ReadonlyArray<StoredEvent>, ids: ReadonlyArray<string>) => {
  const found = new Map<string, Message>()
  for (const event of events) {
    if (event.type === "message" && event.id !== null && ids.includes(event.id))
      found.set(event.id, messageOf(event.id, event))
  }
  return [...found.values()]
}

/** The queued messages, oldest first, with their text from the timeline. */
export const queuedIn = ({ agent: { outbox } }: Session, events: ReadonlyArray<StoredEvent>) =>
  messagesIn(
    events,
    outbox.flatMap(({ id, state }) => (state === "queued" ? [id] : []))
  )

/** Replaces a message that has not been sent. */
export const revise = (message: Message) =>
  together(
    editOutbox((outbox) => outbox.filter(({ id }) => id !== message.id)),
    promise(message)
  )

/** Keeps a message for the next turn. It is not in the outbox yet, so a retry of the running turn doesn't take it along. */
export const keepForNextTurn = (message: Message) =>
  together(
    amendWith(({ agent }) => ({ agent: { forNextTurn: [...agent.forNextTurn, message.id] } })),
    said(message.id, message)
  )

export const withdrawKept = (id: string) =>
  when(
    ({ agent }) => agent.forNextTurn.includes(id),
    amendWith(({ agent }) => ({ agent: { forNextTurn: agent.forNextTurn.filter((other) => other !== id) } })),
    logged({ type: "withdrawn", by: "user", id })
  )

export const releaseKept =
  (events: ReadonlyArray<StoredEvent>): Transition =>
  (session, at) =>
    together(
      ...messagesIn(events, session.agent.forNextTurn).map((one) => add(one, "queued")),
      amend({ agent: { forNextTurn: [] } })
    )(session, at)
