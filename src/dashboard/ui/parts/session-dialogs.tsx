/** The commands that are asked about first. A session's page and the report both offer them. */
import type { ComponentChildren } from "preact"
import { shortId } from "../../../domain/naming.ts"
import type { LaunchOptions, Reverted, SessionView } from "../../protocol.ts"
import { useRoute } from "../state/api.ts"
import { type Command, controlCommands, useCommand } from "../state/command.ts"
import { useRepository } from "../state/repository.ts"
import { sessionPath } from "../state/router.ts"
import { draftOf } from "../state/storage.ts"
import { toast } from "../state/toasts.ts"
import { Dialog } from "./dialog.tsx"
import { DraftChoice } from "./draft-fields.tsx"
import { JobStatus } from "./job.tsx"
import { Await } from "./states.tsx"
import { shortCommit } from "./text.tsx"

interface Props<Field extends keyof SessionView> {
  readonly session: Pick<SessionView, "id" | Field>
  readonly onClose: () => void
}

interface ConfirmProps {
  readonly title: string
  readonly command: Command
  /** What the button says. Null while there is nothing to confirm. */
  readonly action: string | null
  readonly onConfirm: () => void
  readonly onClose: () => void
  readonly children: ComponentChildren
}

export const Confirm = ({ title, command, action, onConfirm, onClose, children }: ConfirmProps) => {
  const cancel = () => {
    onClose()
    if (command.problem) command.dismiss()
  }
  return (
    <Dialog title={title} onClose={cancel}>
      {children}
      <JobStatus command={command} />
      <div class="buttons end">
        <button type="button" onClick={cancel}>
          Cancel
        </button>
        {action !== null && (
          <button type="button" class="danger solid" disabled={command.busy} onClick={onConfirm}>
            {action}
          </button>
        )}
      </div>
    </Dialog>
  )
}

export const CloseDialog = ({ session: { id, origin }, onClose }: Props<"origin">) => {
  const close = useCommand(["close"], { session: id })
  const unlanded = close.problem?.tag === "UnlandedWork"
  return (
    <Confirm
      {...{ title: `Close ${shortId(id)}?`, command: close, onClose }}
      action={unlanded ? "Save the work and close" : "Close the session"}
      onConfirm={() => close.run(`/sessions/${id}/close`, { force: unlanded })}
    >
      <p>
        {origin === "dispatched"
          ? "This removes its worktree and branch, and moves its conversation to Closed. Work that hasn't landed is never dropped."
          : "This moves the session to Closed. Its files stay as they are."}
      </p>
    </Confirm>
  )
}

export const RevertDialog = ({ session: { id, title }, onClose }: Props<"title">) => {
  const plan = useRoute<Reverted>(`/sessions/${id}/revert`)
  const revert = useCommand<Reverted>(["revert"], { session: id }, ({ base, commit }) => {
    toast(`"${title}" is taken back on ${base} by ${shortCommit(commit ?? "")}.`)
    onClose()
  })
  return (
    <Confirm
      {...{ title: `Take back "${title}"?`, command: revert, onClose }}
      action={plan.value && `Revert on ${plan.value.base}`}
      onConfirm={() => revert.run(`/sessions/${id}/revert`)}
    >
      <Await route={plan}>
        {({ base, landed, dependents }) => (
          <>
            <p>
              This puts a new commit on {base} that undoes {shortCommit(landed)}, once that has passed the check.{" "}
              {dependents.length === 0 ? "No other session builds on it." : "These may depend on it:"}
            </p>
            <ul>
              {dependents.map((one) => (
                <li key={one.id}>
                  <a href={sessionPath(one)}>{one.title}</a>{" "}
                  {one.why === "followed" ? "was started after it." : "has changed the same files since."}
                </li>
              ))}
            </ul>
          </>
        )}
      </Await>
    </Confirm>
  )
}

export const HandOverDialog = ({ session: { id, launcher: own }, onClose }: Props<"launcher">) => {
  const options = useRoute<LaunchOptions>(useRepository().here("/launchers"))
  const retry = useCommand(controlCommands, { session: id }, onClose)
  const names =
    options.value?.launchers.flatMap(({ launcher: { name }, isSetUp }) => (isSetUp && name !== own ? [name] : [])) ?? []
  const chosen = names.find((name) => name === draftOf("handOver")) ?? names[0]
  return (
    <Confirm
      {...{ title: `Hand ${shortId(id)} over?`, command: retry, onClose }}
      action={chosen === undefined ? null : `Hand over to ${chosen}`}
      onConfirm={() => retry.run(`/sessions/${id}/retry`, { launcher: chosen })}
    >
      <p>The new agent gets the task, the notes, the commits and the loose files, in a conversation of its own.</p>
      <Await route={options}>
        {() =>
          chosen === undefined ? (
            <p class="soft">No other agent is set up here.</p>
          ) : (
            <DraftChoice
              draft="handOver"
              label="Agent"
              usual={chosen}
              choices={Object.fromEntries(names.map((name) => [name, name]))}
            />
          )
        }
      </Await>
    </Confirm>
  )
}
