import type { Board, LaunchOptions, SessionView } from "../../protocol.ts"
import { DraftField } from "../parts/draft-fields.tsx"
import { AttachButton, ImageList, useImages } from "../parts/images.tsx"
import { TaskOptions } from "../parts/instructions.tsx"
import { JobStatus } from "../parts/job.tsx"
import { PromptField } from "../parts/prompt-field.tsx"
import { RepositoryPicker } from "../parts/repository-picker.tsx"
import { Title } from "../parts/shell.tsx"
import { Await } from "../parts/states.tsx"
import { useRoute } from "../state/api.ts"
import { useCommand } from "../state/command.ts"
import { submitKey, submitOnChord } from "../state/keyboard.ts"
import { useRepository } from "../state/repository.ts"
import { navigate, sessionPath } from "../state/router.ts"
import { draftOf, useDraft } from "../state/storage.ts"
import { launcherIn, optionsIn, taskFields } from "../state/task-draft.ts"
import { toast } from "../state/toasts.ts"

const given = (name: string) => draftOf(`new.${name}`).trim() || undefined

export const NewSession = ({ board }: { board: Board }) => {
  const { key, here } = useRepository()
  const options = useRoute<LaunchOptions>(here("/launchers"))
  const [prompt, setPrompt] = useDraft("new.prompt")
  const images = useImages("new.image")
  const launch = useCommand<SessionView>(["launch"], { own: true }, (session, { notices }) => {
    for (const notice of notices) toast(notice, true)
    // Someone who is already writing the next prompt stays with it.
    if (draftOf("new.prompt") === "") navigate(sessionPath(session))
    else toast(`"${session.title}" ${session.status === "queued" ? "is queued" : "has started"}.`)
  })
  const { nodes = [], base: usualBase } = options.value ?? {}

  const submit = (event: Event) => {
    event.preventDefault()
    if (draftOf("new.prompt") === "") return
    // This one takes the place of a failure whose prompt had come back to the form.
    if (launch.problem && launch.aside?.length === 0) launch.dismiss()
    const task = { prompt, title: given("title"), branch: given("branch"), image: images.paths }
    launch.run(
      here("/sessions"),
      { ...task, ...optionsIn("new", options.value, board, key) },
      taskFields.map((name) => `new.${name}`)
    )
  }

  return (
    <div class="narrow">
      <Title text="New session" />
      <div class="heading">
        <div>
          <h1>New session</h1>
          <p class="soft">
            The agent gets a worktree and a branch of its own, and goes on when you close this page. For many tasks,{" "}
            <a href={here("/import")}>import a backlog</a>.
          </p>
        </div>
        <RepositoryPicker board={board} page="/new" />
      </div>
      <form class="card padded stack" onSubmit={submit} onKeyDown={submitOnChord} {...images.handlers}>
        <div class="field">
          <label for="prompt">Prompt</label>
          <PromptField value={prompt} onChange={setPrompt} nodes={nodes} />
          {nodes.length > 0 && (
            <small>
              Type <kbd>[[</kbd> to name a spec node. The session claims the first one, and gets its spec.
            </small>
          )}
        </div>
        <ImageList images={images} />
        <div class="pair">
          <DraftField draft="new.title" label="Title" placeholder="The prompt's first line" />
          <DraftField draft="new.base" label="Base" placeholder={usualBase ?? "The current commit"} />
          <DraftField draft="new.branch" label="Branch" placeholder="Made from the title" />
        </div>
        <Await route={options}>{(value) => <TaskOptions form="new" board={board} options={value} />}</Await>
        <JobStatus command={launch.busy || launch.problem ? launch : { ...launch, job: null }} />
        <div class="buttons end">
          {launcherIn("new", options.value)?.takes.images && <AttachButton images={images} />}
          <kbd class="wide-only">{submitKey}</kbd>
          <button
            type="submit"
            class="primary"
            disabled={(launch.busy && prompt === "") || images.busy || options.value === null}
          >
            Start session
          </button>
        </div>
      </form>
    </div>
  )
}
