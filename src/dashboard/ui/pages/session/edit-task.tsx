import { useLayoutEffect } from "preact/hooks"
import type { Board, Conversation, LaunchOptions, SessionView } from "../../../protocol.ts"
import { Dialog } from "../../parts/dialog.tsx"
import { DraftField } from "../../parts/draft-fields.tsx"
import { TaskOptions } from "../../parts/instructions.tsx"
import { JobStatus } from "../../parts/job.tsx"
import { PromptField } from "../../parts/prompt-field.tsx"
import { Await } from "../../parts/states.tsx"
import { useRoute } from "../../state/api.ts"
import { useCommand } from "../../state/command.ts"
import { submitOnChord } from "../../state/keyboard.ts"
import { useRepository } from "../../state/repository.ts"
import { draftOf, setDraft, useDraft } from "../../state/storage.ts"
import { optionsIn } from "../../state/task-draft.ts"

interface Props {
  readonly session: SessionView
  readonly board: Board
  readonly onClose: () => void
}

const fieldsOf = (
  { id, title, base, launcher, model, effort, finish, reviewer, waitingFor }: SessionView,
  { events }: Conversation
) => ({
  ...{ title, base, launcher, model, effort, finish: finish ?? "none", reviewer: reviewer ?? "none", first: null },
  prompt: events.flatMap((event) => (event.type === "message" && event.id === id ? [event.text] : [])).at(-1) ?? null,
  after: waitingFor?.kind === "session" ? waitingFor.sessions.join("\n") : null
})

const Form = ({
  session,
  board,
  onClose,
  conversation,
  options
}: Props & { conversation: Conversation; options: LaunchOptions }) => {
  const [form, { key }, was] = [`edit.${session.id}`, useRepository(), fieldsOf(session, conversation)]
  const names = Object.keys(was) as ReadonlyArray<keyof typeof was>
  const [prompt, setPrompt] = useDraft(`${form}.prompt`)
  useLayoutEffect(() => {
    if (prompt === "") for (const name of names) setDraft(`${form}.${name}`, was[name] ?? "")
  }, [])
  const save = useCommand(["edit"], { session: session.id }, onClose)

  const submit = (event: Event) => {
    event.preventDefault()
    const { after, ...others } = optionsIn(form, options, board, key)
    const now = { ...others, prompt, title: draftOf(`${form}.title`), after: after.length === 0 ? ["none"] : after }
    const changed = names.filter((name) => draftOf(`${form}.${name}`) !== (was[name] ?? "") && now[name] !== undefined)
    if (changed.length === 0) return cancel()
    save.run(
      `/sessions/${session.id}/edit`,
      Object.fromEntries(changed.map((name) => [name, now[name]])),
      names.map((name) => `${form}.${name}`)
    )
  }
  const cancel = () => {
    for (const name of names) setDraft(`${form}.${name}`, "")
    onClose()
  }
  return (
    <form class="stack" onSubmit={submit} onKeyDown={submitOnChord}>
      <div class="stack" hidden={save.busy}>
        <div class="field">
          <label for="prompt">Prompt</label>
          <PromptField value={prompt} onChange={setPrompt} nodes={options.nodes} />
        </div>
        <div class="pair">
          <DraftField draft={`${form}.title`} label="Title" placeholder={session.title} />
          <DraftField draft={`${form}.base`} label="Base" placeholder={session.base ?? ""} />
        </div>
        <TaskOptions form={form} board={board} own={session.id} options={options} />
      </div>
      <JobStatus command={save} />
      <div class="buttons end">
        <button type="button" onClick={cancel}>
          Cancel
        </button>
        <button type="submit" class="primary" disabled={save.busy}>
          Save
        </button>
      </div>
    </form>
  )
}

/** Only what is changed is sent. */
export const EditTask = (props: Props) => {
  const options = useRoute<LaunchOptions>(useRepository().here("/launchers"))
  const conversation = useRoute<Conversation>(`/sessions/${props.session.id}/conversation`)
  return (
    <Dialog title="Edit the task" onClose={props.onClose}>
      <Await route={options}>
        {(loaded) => (
          <Await route={conversation}>{(told) => <Form {...props} options={loaded} conversation={told} />}</Await>
        )}
      </Await>
    </Dialog>
  )
}
