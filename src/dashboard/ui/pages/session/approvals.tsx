import { ShieldQuestionMark } from "lucide-preact"
import { useState } from "preact/hooks"
import { question } from "../../../../domain/form.ts"
import type { PendingRequest, SessionView } from "../../../protocol.ts"
import { JobStatus } from "../../parts/job.tsx"
import { exactly } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { useDraft } from "../../state/storage.ts"
import { AnswerField, type Answers, encodeAnswers } from "./answer-form.tsx"

/** The answer names the request on screen, so it can't reach a later one. */
const Approval = ({ id, request, refusal }: { id: string; request: PendingRequest; refusal: string | null }) => {
  const { form, kind, text } = request
  const reply = useCommand(["approve", "deny"], { session: id, request: request.lastingId })
  const draft = `answer.${request.lastingId}`
  const [stored, setStored] = useDraft(draft)
  // A secret is never put in the browser's storage.
  const [secrets, setSecrets] = useState<Answers>({})
  const typed: Answers = JSON.parse(stored || "{}")
  const answers = { ...typed, ...secrets }
  const asks = kind === "question" || kind === "form"
  const shown =
    form ?? (asks ? { heading: text, fields: [question("answer", "Answer", [])], answer: "text" as const } : null)

  const decide = (action: string, more = {}) =>
    reply.run(`/sessions/${id}/${action}`, { request: request.lastingId, ...more }, [draft])
  const submit = (event: Event) => {
    event.preventDefault()
    decide("approve", shown ? { answer: encodeAnswers(shown, answers) } : {})
  }
  const words = shown ? shown.heading : text
  return (
    <section class="approval asking" aria-label="Approval" data-read-first>
      <form class="stack" onSubmit={submit}>
        <h2>
          <ShieldQuestionMark /> The agent is waiting for your {asks ? "answer" : "approval"}
        </h2>
        {words !== null && <pre>{exactly(words)}</pre>}
        {shown?.fields.map((field) => (
          <AnswerField
            key={field.name}
            field={field}
            answers={answers}
            onChange={(value) =>
              field.type === "secret"
                ? setSecrets({ ...secrets, [field.name]: value })
                : setStored(JSON.stringify({ ...typed, [field.name]: value }))
            }
          />
        ))}
        <JobStatus command={reply} />
        {refusal ?? (
          <div class="buttons">
            <button type="submit" class="primary" disabled={reply.busy}>
              {asks ? "Answer" : "Approve"}
            </button>
            {!asks && (
              <button
                type="button"
                title="Also allows the very same request whenever it comes again"
                disabled={reply.busy}
                onClick={() => decide("approve", { forSession: true })}
              >
                Allow for this session
              </button>
            )}
            <button type="button" disabled={reply.busy} onClick={() => decide("deny")}>
              {asks ? "Decline" : "Deny"}
            </button>
          </div>
        )}
      </form>
    </section>
  )
}

export const Approvals = ({
  session: { id, updatedAt },
  refusal
}: {
  session: SessionView
  refusal: string | null
}) => (
  <>
    {useRoute<ReadonlyArray<PendingRequest>>(`/sessions/${id}/requests`, updatedAt, 3000).value?.map((request) => (
      <Approval key={request.lastingId} id={id} request={request} refusal={refusal} />
    ))}
  </>
)
