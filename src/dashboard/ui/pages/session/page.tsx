import { GitBranch } from "lucide-preact"
import { useRef } from "preact/hooks"
import { count, shortId } from "../../../../domain/naming.ts"
import { controlsOf } from "../../../../domain/record/controls.ts"
import type { Board, ClosedSession, Conversation, SessionView } from "../../../protocol.ts"
import { Title } from "../../parts/shell.tsx"
import { hasUnread, Liveness, NodeName, Signs, Standing } from "../../parts/signs.tsx"
import { Busy, Failure, Notice } from "../../parts/states.tsx"
import { Age, uncoloured } from "../../parts/text.tsx"
import { TrainCard } from "../../parts/train.tsx"
import { useRoute, withQuery } from "../../state/api.ts"
import { useRepository } from "../../state/repository.ts"
import { waitingWords } from "../../state/waiting.ts"
import { ClosedSessionPage } from "../closed/session.tsx"
import { ReviewTab } from "../review/tab.tsx"
import { Controls } from "./controls.tsx"
import { ConversationTab } from "./conversation.tsx"
import { SessionTabs } from "./tabs.tsx"

const back = (
  <a class="button small" href="/">
    Back to the board
  </a>
)

const Warnings = ({ session }: { session: SessionView }) => {
  const { server, stuck, hookFailure, unread, statusError } = session
  return (
    <>
      {server === "down" && (
        <Notice tone="asking">
          <strong>The shared server is down.</strong> Resume the session to bring it back.
        </Notice>
      )}
      {statusError && (
        <Notice tone="error">
          <strong>Its status could not be checked.</strong> {statusError.message}
        </Notice>
      )}
      {stuck && (
        <Notice tone="error">
          <strong>Stuck: {count(stuck.failures, "tool call")} failed in a row.</strong> {uncoloured(stuck.lastError)}
        </Notice>
      )}
      {hookFailure && (
        <Notice tone="error">
          <strong>The {hookFailure.event} hook failed.</strong> {hookFailure.detail}
        </Notice>
      )}
      {hasUnread(session) && (
        <Notice tone="asking">
          The agent has not read {count(unread, "message")}; the next send or resume delivers it.
        </Notice>
      )}
    </>
  )
}

const Session = ({ session, reviewing, board }: { session: SessionView; reviewing: boolean; board: Board }) => {
  const conversation = useRoute<Conversation>(`/sessions/${session.id}/conversation`, JSON.stringify(session))
  const { key, specPath } = useRepository()
  const waiting = waitingWords(session)
  const refusal = conversation.value?.refusal
  return (
    <>
      <Title text={reviewing ? `Review: ${session.title}` : session.title} />
      <div class="heading session">
        <div>
          <h1>{session.title}</h1>
          <div class="meta">
            <Standing session={session} />
            <Signs session={session} />
            <Liveness session={session} />
            <code>{shortId(session.id)}</code>
            {session.node !== null && (
              <a href={specPath(session.node)}>
                <NodeName id={session.node} />
              </a>
            )}
            {session.branch !== null && (
              <span class="node">
                <GitBranch />
                <span>{session.branch}</span>
              </span>
            )}
            <Age at={session.createdAt} label="Started" />
          </div>
        </div>
        <Controls session={session} offers={[...controlsOf(session, refusal === null), "close"]} />
      </div>
      <SessionTabs session={session} reviewing={reviewing} />
      {waiting !== null && <Notice tone="working">{waiting}</Notice>}
      <Warnings session={session} />
      {["inLine", "checking"].includes(session.phase.name) && <TrainCard board={board} repository={key} />}
      {reviewing ? (
        <ReviewTab session={session} refusal={refusal} />
      ) : (
        <ConversationTab session={session} conversation={conversation} />
      )}
    </>
  )
}

const Archived = ({ selector, reviewing }: { selector: string; reviewing: boolean }) => {
  const { value, problem } = useRoute<ClosedSession>(useRepository().here(`/closed/${selector}`))
  if (value !== null) return <ClosedSessionPage closed={value} reviewing={reviewing} />
  return problem ? <Failure problem={problem} action={back} /> : <Busy>Loading</Busy>
}

/** A session that the board doesn't list may be too new for it, hidden from it, or closed. */
export const SessionPage = ({ selector, reviewing, board }: { selector: string; reviewing: boolean; board: Board }) => {
  const last = useRef<SessionView | null>(null)
  const listed = board.sessions.find(({ id }) => id === (last.current?.id ?? selector))
  const { value, problem } = useRoute<SessionView>(
    withQuery(`/sessions/${selector}`, { repository: new URLSearchParams(location.search).get("repository") }),
    listed === undefined,
    listed ? null : 3000
  )
  last.current =
    listed ?? (problem === null && value && value.updatedAt >= (last.current?.updatedAt ?? "") ? value : last.current)
  if (!listed && problem?.tag === "UnknownSession")
    return <Archived selector={last.current?.id ?? selector} reviewing={reviewing} />
  if (last.current === null) return problem ? <Failure problem={problem} action={back} /> : <Busy>Loading</Busy>
  return <Session session={last.current} reviewing={reviewing} board={board} />
}
