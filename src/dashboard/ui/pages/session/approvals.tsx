import { ShieldQuestionMark } from "lucide-preact"
import type { PendingRequest, SessionView } from "../../../protocol.ts"
import { JobStatus } from "../../parts/job.tsx"
import { exactly } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { useDraft } from "../../state/storage.ts"

/** The record holds one request at most. The server knows them all, and in full. */
export const useRequests = ({ id, approval, note, updatedAt }: SessionView): ReadonlyArray<PendingRequest> => {
  const pending = useRoute<ReadonlyArray<PendingRequest>>(`/sessions/${id}/requests`, updatedAt, 3000).value ?? []
  if (approval === null || pending.some((one) => one.id === approval.id)) return pending
  return [{ id: approval.id, kind: "command", text: note ?? "" }, ...pending]
}

/** The answer names the request on screen, so it can't reach a later one. */
export const Approval = ({ id, request, refusal }: { id: string; request: PendingRequest; refusal: string | null }) => {
  const reply = useCommand(`approval.${request.id}`)
  const [answer, setAnswer] = useDraft(`answer.${request.id}`)
  const asks = request.kind === "question" || request.kind === "form"
  const decide = (action: string, more = {}) => reply.run(`/sessions/${id}/${action}`, { request: request.id, ...more })
  return (
    <section class="approval stack asking" aria-label="Approval">
      <h2>
        <ShieldQuestionMark /> The agent is waiting for your {asks ? "answer" : "approval"}
      </h2>
      <pre>{exactly(request.text)}</pre>
      {asks && (
        <textarea aria-label="Answer" value={answer} onInput={(event) => setAnswer(event.currentTarget.value)} />
      )}
      <JobStatus command={reply} quiet />
      {refusal ?? (
        <div class="buttons">
          <button
            type="button"
            class="primary"
            disabled={reply.busy}
            onClick={() => decide("approve", answer.trim() ? { answer } : {})}
          >
            {asks ? "Answer" : "Approve"}
          </button>
          <button type="button" disabled={reply.busy} onClick={() => decide("deny")}>
            Deny
          </button>
        </div>
      )}
    </section>
  )
}
