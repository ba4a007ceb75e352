import { Hand, type LucideIcon, Play, Square, Trash2 } from "lucide-preact"
import { useState } from "preact/hooks"
import { shortId } from "../../../../domain/naming.ts"
import type { Closed, SessionView } from "../../../protocol.ts"
import { Dialog } from "../../parts/dialog.tsx"
import { JobStatus } from "../../parts/job.tsx"
import { useCommand } from "../../state/command.ts"
import { navigate } from "../../state/router.ts"
import { announceSaved, toast } from "../../state/toasts.ts"

interface Props {
  readonly session: SessionView
  /** Why the session can't be driven from here. Undefined until that is known. */
  readonly refusal: string | null | undefined
  readonly closed: boolean
}

export const Controls = ({ session, refusal, closed }: Props) => {
  const { id, status, stopped, server, approval, liveness, origin } = session
  const [closing, setClosing] = useState(false)
  const control = useCommand(`control.${id}`)
  const close = useCommand<Closed>(`close.${id}`, (saved) => {
    toast(`Closed ${shortId(id)}.`)
    announceSaved(saved)
    navigate("/")
  })
  const unlanded = close.problem?.tag === "UnlandedWork"
  const cancel = () => {
    setClosing(false)
    if (!close.busy) close.clear()
  }

  const button = (label: string, Icon: LucideIcon, meaning: string, applies: boolean, why: string | null = null) => (
    <button
      type="button"
      title={why ?? meaning}
      disabled={!applies || why !== null || control.busy}
      onClick={() => control.run(`/sessions/${id}/${label.toLowerCase()}`)}
    >
      <Icon /> {label}
    </button>
  )

  return (
    <>
      <div class="buttons" hidden={closed}>
        {button(
          "Interrupt",
          Hand,
          "End this turn and keep the session",
          status === "active" || approval !== null,
          refusal
        )}
        {button("Stop", Square, "End its turn and commands, and keep everything else", !stopped)}
        {button(
          "Resume",
          Play,
          "Bring the session back",
          stopped || server === "down" || liveness === "offline" || status === "error",
          refusal
        )}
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
              ? "This removes the session with its conversation, worktree and branch. Work that hasn't landed is never dropped."
              : "This removes the session's record. Its files stay as they are."}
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
