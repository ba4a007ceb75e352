import { Hand, type LucideIcon, Play, RotateCw, Square, Trash2 } from "lucide-preact"
import { useState } from "preact/hooks"
import { shortId } from "../../../../domain/naming.ts"
import { askCauseOf } from "../../../../domain/record/phase-text.ts"
import type { SessionView } from "../../../protocol.ts"
import { Dialog } from "../../parts/dialog.tsx"
import { JobStatus } from "../../parts/job.tsx"
import { controlCommands, useCommand } from "../../state/command.ts"

interface Props {
  readonly session: SessionView
  /** Why the session can't be driven from here. Undefined until that is known. */
  readonly refusal: string | null | undefined
}

export const Controls = ({ session, refusal }: Props) => {
  const { id, status, stopped, server, approval, liveness, origin } = session
  const [closing, setClosing] = useState(false)
  const control = useCommand(controlCommands, { session: id })
  const close = useCommand(["close"], { session: id })
  const unlanded = close.problem?.tag === "UnlandedWork"
  const cancel = () => {
    setClosing(false)
    if (close.problem) close.dismiss()
  }

  const button = (label: string, Icon: LucideIcon, meaning: string) => (
    <button
      type="button"
      title={meaning}
      disabled={control.busy}
      onClick={() => control.run(`/sessions/${id}/${label.toLowerCase()}`)}
    >
      <Icon /> {label}
    </button>
  )
  // Only what can be done now is offered, so no button is dead for a reason that isn't shown.
  const isDriven = refusal === null
  const hasFailed = status === "error" && !stopped
  const isAway = stopped || (status !== "queued" && (server === "down" || liveness === "offline"))
  // It waits for a time or for its base, could not land, or was to follow work that never landed.
  const cause = askCauseOf(session.phase)
  const canStartNow =
    !stopped &&
    (["retry", "base"].includes(session.waitingFor?.kind ?? "") ||
      cause === "cannotLand" ||
      (status === "asking" && session.nativeId === null && origin === "dispatched"))

  return (
    <>
      <div class="buttons">
        {isDriven &&
          !isAway &&
          (status === "active" || approval !== null) &&
          button("Interrupt", Hand, "End this turn and keep the session")}
        {isDriven && (hasFailed || canStartNow) && button("Retry", RotateCw, "Go on with the turn that failed")}
        {isDriven && isAway && !hasFailed && !canStartNow && button("Resume", Play, "Bring the session back")}
        {!stopped && button("Stop", Square, "End its turn and commands, and keep everything else")}
        <button type="button" class="danger" onClick={() => setClosing(true)}>
          <Trash2 /> Close
        </button>
      </div>
      <div class="stack outcome">
        <JobStatus command={control} />
        {!closing && <JobStatus command={close} />}
      </div>
      {closing && (
        <Dialog title={`Close ${shortId(id)}?`} onClose={cancel}>
          <p>
            {origin === "dispatched"
              ? "This removes its worktree and branch, and moves its conversation to Closed. Work that hasn't landed is never dropped."
              : "This moves the session to Closed. Its files stay as they are."}
          </p>
          <JobStatus command={close} />
          <div class="buttons end">
            <button type="button" onClick={cancel}>
              Cancel
            </button>
            <button
              type="button"
              class="danger solid"
              disabled={close.busy}
              onClick={() => close.run(`/sessions/${id}/close`, { force: unlanded })}
            >
              {unlanded ? "Save the work and close" : "Close the session"}
            </button>
          </div>
        </Dialog>
      )}
    </>
  )
}
