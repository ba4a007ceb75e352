import { ArrowRightLeft, Hand, type LucideIcon, Pencil, Play, RotateCw, Square, Trash2, Undo2 } from "lucide-preact"
import { useState } from "preact/hooks"
import type { Control } from "../../../../domain/record/controls.ts"
import type { SessionView } from "../../../protocol.ts"
import { JobStatus } from "../../parts/job.tsx"
import { CloseDialog, HandOverDialog, RevertDialog } from "../../parts/session-dialogs.tsx"
import { controlCommands, useCommand } from "../../state/command.ts"
import { live } from "../../state/live.ts"
import { EditTask } from "./edit-task.tsx"

export type Offer = Control | "close"

const buttons: Readonly<Record<Offer, readonly [label: string, icon: LucideIcon, meaning: string]>> = {
  interrupt: ["Interrupt", Hand, "End this turn and keep the session"],
  retry: ["Retry", RotateCw, "Try again now"],
  handOver: ["Hand over", ArrowRightLeft, "Give it to another agent"],
  resume: ["Resume", Play, "Bring the session back"],
  stop: ["Stop", Square, "End its turn and commands, and keep everything else"],
  edit: ["Edit", Pencil, "Change the task before it starts"],
  revert: ["Revert", Undo2, "Take its landing back"],
  close: ["Close", Trash2, "Archive it, and remove its worktree"]
}

export const isOffer = (name: string): name is Offer => name in buttons

/** Only what can be done now is offered, so no button is dead for a reason that isn't shown. */
export const Controls = ({ session, offers }: { session: SessionView; offers: ReadonlyArray<Offer> }) => {
  const [asking, setAsking] = useState<Offer | null>(null)
  const control = useCommand(controlCommands, { session: session.id })
  const close = useCommand(["close"], { session: session.id })
  const [dialog, { board }] = [{ session, onClose: () => setAsking(null) }, live.get()]
  const press = (offer: Offer) =>
    controlCommands.some((name) => name === offer) ? control.run(`/sessions/${session.id}/${offer}`) : setAsking(offer)

  return (
    <>
      <div class="buttons">
        {offers.map((offer) => {
          const [label, Icon, meaning] = buttons[offer]
          return (
            <button
              key={offer}
              type="button"
              class={offer === "close" ? "danger" : ""}
              title={meaning}
              disabled={control.busy && offer !== "close"}
              onClick={() => press(offer)}
            >
              <Icon /> {label}
            </button>
          )
        })}
      </div>
      <div class="stack outcome">
        {asking !== "handOver" && <JobStatus command={control} />}
        {asking !== "close" && <JobStatus command={close} />}
      </div>
      {asking === "close" && <CloseDialog {...dialog} />}
      {asking === "revert" && <RevertDialog {...dialog} />}
      {asking === "handOver" && <HandOverDialog {...dialog} />}
      {asking === "edit" && board && <EditTask {...dialog} board={board} />}
    </>
  )
}
