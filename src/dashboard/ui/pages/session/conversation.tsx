import { useState } from "preact/hooks"
import { clip, count } from "../../../../domain/naming.ts"
import { deliveryWords } from "../../../../domain/record/delivery.ts"
import type { AskCause } from "../../../../domain/record/standing.ts"
import type { Conversation, SessionView, TimelineEvent } from "../../../protocol.ts"
import { Composer } from "../../parts/composer.tsx"
import { JobStatus, useTail } from "../../parts/job.tsx"
import { Markdown } from "../../parts/markdown.tsx"
import { GroupIcon } from "../../parts/signs.tsx"
import { Await, Busy } from "../../parts/states.tsx"
import { Age, exactly } from "../../parts/text.tsx"
import type { Loaded } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { groupOf } from "../../state/groups.ts"
import { reviewPath } from "../../state/router.ts"
import { Approvals } from "./approvals.tsx"
import { Aside } from "./aside.tsx"

const foldAt = 1500

/** What a person typed is shown as typed. */
const Typed = ({ text }: { text: string }) => {
  const [whole, setWhole] = useState(text.length <= foldAt)
  return (
    <>
      <div class="verbatim">
        {exactly((whole ? text.trimEnd() : `${text.slice(0, foldAt)}…`).replaceAll("\r\n", "\n"))}
      </div>
      {!whole && (
        <button type="button" class="small" onClick={() => setWhole(true)}>
          Show all
        </button>
      )}
    </>
  )
}

const declared = {
  awaiting: ["review", "Finished"],
  asking: ["asking", "Asking"],
  error: ["error", "The turn failed"]
} as const

/** Markdown would eat its stars and backticks. */
const quotesCommand = (cause: AskCause | null) => cause === "approval" || cause === "answer"

/** An agent writes its notes in Markdown. An error or a request quotes a program, and is shown as it is. */
export const Note = ({
  status,
  cause,
  note
}: {
  status: SessionView["status"]
  cause: AskCause | null
  note: string
}) => (status === "error" || quotesCommand(cause) ? <Typed text={note} /> : <Markdown text={note} />)

const asides: Partial<Record<TimelineEvent["type"], string>> = { stopped: "Stopped", resumed: "Resumed" }

const Withdraw = ({ session, message }: { session: string; message: string }) => {
  const withdraw = useCommand(["withdraw"], { session })
  return (
    <>
      <button
        type="button"
        class="small"
        disabled={withdraw.busy}
        onClick={() => withdraw.run(`/sessions/${session}/withdraw`, { message })}
      >
        Withdraw
      </button>
      <JobStatus command={withdraw} quiet />
    </>
  )
}

/** `session` is the id of an open one. */
export const Entry = ({ event, session }: { event: TimelineEvent; session?: string }) => {
  if (event.type === "message") {
    return (
      <li class="bubble yours">
        <header>
          <strong>{event.by === "user" ? "You" : event.by}</strong> <Age at={event.at} />
          {event.images?.length ? <small>with {count(event.images.length, "image")}</small> : null}
          {event.delivery && <span class="badge asking">{deliveryWords[event.delivery]}</span>}
        </header>
        <Typed text={event.text} />
        {event.delivery === "queued" && session && event.id && <Withdraw session={session} message={event.id} />}
      </li>
    )
  }
  if (event.type !== "status") {
    return (
      <li class="marker">
        <span>
          {exactly(clip([asides[event.type], event.text].filter(Boolean).join(": "), 300))} · <Age at={event.at} />
        </span>
      </li>
    )
  }
  if (event.status === "active") return null
  if (event.status === "queued")
    return (
      <Entry
        event={{
          type: "notice",
          at: event.at,
          by: event.by,
          text: event.note === null ? "Queued" : `Queued: ${event.note}`
        }}
      />
    )
  const [group, words] = declared[event.status]
  return (
    <li class={`bubble theirs ${group}`}>
      <header>
        <GroupIcon group={group} />
        <strong>{event.proposal ? `${words}, proposes ${event.proposal}` : words}</strong> <Age at={event.at} />
      </header>
      {event.note !== null && <Note status={event.status} cause={event.cause} note={event.note} />}
    </li>
  )
}

/** A request is recorded once by a hook, and again when its details are known. */
export const withoutRepeats = (events: ReadonlyArray<TimelineEvent>) =>
  events.filter((event, index) => {
    const next = events[index + 1]
    if (event.type !== "status" || next?.type !== "status" || event.note === null) return true
    return !(quotesCommand(event.cause) && next.note?.startsWith(`${event.note}\n`))
  })

const Thread = ({
  session,
  conversation: { events: all, refusal }
}: {
  session: SessionView
  conversation: Conversation
}) => {
  const tail = useTail<HTMLDivElement>()
  const events = withoutRepeats(all)
  const pending =
    session.approval === null ? -1 : events.findLastIndex((one) => one.type === "status" && one.note === session.note)
  return (
    <div class="thread" {...tail}>
      <ol aria-label="Conversation" aria-live="polite">
        {events.map(
          (event, index) =>
            index !== pending && <Entry key={`${index} ${event.at}`} event={event} session={session.id} />
        )}
      </ol>
      <Approvals session={session} refusal={refusal} />
      {session.status === "active" && <Busy>Working</Busy>}
      {groupOf(session) === "review" && session.proposal === "merge" && (
        <a class="button" href={reviewPath(session)}>
          Review the changes
        </a>
      )}
    </div>
  )
}

export const ConversationTab = ({
  session,
  conversation
}: {
  session: SessionView
  conversation: Loaded<Conversation>
}) => {
  return (
    <div class="split">
      <section class="card trunk">
        <Await route={conversation}>
          {(value) => (
            <>
              <Thread session={session} conversation={value} />
              <Composer
                session={session}
                refusal={value.refusal}
                draft={`message.${session.id}`}
                label="Message"
                placeholder="Write to the agent"
              />
            </>
          )}
        </Await>
      </section>
      <Aside session={session} />
    </div>
  )
}
