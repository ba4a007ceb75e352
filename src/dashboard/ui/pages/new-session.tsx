import type { Board, LaunchOptions, SessionView } from "../../protocol.ts"
import { AttachButton, ImageList, useImages } from "../parts/images.tsx"
import { LaunchInstructions } from "../parts/instructions.tsx"
import { JobStatus } from "../parts/job.tsx"
import { LauncherPicker } from "../parts/launcher-picker.tsx"
import { PromptField } from "../parts/prompt-field.tsx"
import { RepositoryPicker } from "../parts/repository-picker.tsx"
import { Title } from "../parts/shell.tsx"
import { Await } from "../parts/states.tsx"
import { useRoute } from "../state/api.ts"
import { useCommand } from "../state/command.ts"
import { submitKey, submitOnChord } from "../state/keyboard.ts"
import { useRepository } from "../state/repository.ts"
import { navigate, sessionPath } from "../state/router.ts"
import { draftOf, setDraft, useDraft } from "../state/storage.ts"
import { toast } from "../state/toasts.ts"

/** These belong to one task. The others are habits, and stay for the next. */
const fields = ["prompt", "title", "base", "branch", "image", "after", "finish"].map((name) => `new.${name}`)

const given = (name: string) => draftOf(`new.${name}`).trim() || undefined

interface FieldProps {
  readonly name: string
  readonly label: string
  readonly placeholder: string
  readonly suggestions?: ReadonlyArray<string>
}

const DraftField = ({ name, label, placeholder, suggestions = [] }: FieldProps) => {
  const [text, setText] = useDraft(`new.${name}`)
  return (
    <label class="field">
      {label}
      <input
        placeholder={placeholder}
        spellcheck={name === "title"}
        autocapitalize="off"
        list={suggestions.length > 0 ? `${name}-values` : undefined}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <datalist id={`${name}-values`}>
        {suggestions.map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </label>
  )
}

export const NewSession = ({ board }: { board: Board }) => {
  const { here } = useRepository()
  const options = useRoute<LaunchOptions>(here("/launchers"))
  const [prompt, setPrompt] = useDraft("new.prompt")
  const images = useImages("new.image")
  const [name, setName] = useDraft("new.launcher")
  const [submitted, setSubmitted] = useDraft("new.submitted")
  const launch = useCommand<SessionView>(["launch"], { own: true }, (session, { notices }) => {
    for (const notice of notices) toast(notice, true)
    // Someone who is already writing the next prompt stays with it.
    if (draftOf("new.prompt") === "") navigate(sessionPath(session))
    else toast(`"${session.title}" ${session.status === "queued" ? "is queued" : "has started"}.`)
  })
  const isStarting = launch.busy && prompt === submitted

  const { launchers = [], nodes = [], base: usualBase } = options.value ?? {}
  const chosen =
    launchers.find(({ launcher }) => launcher.name === name) ?? launchers.find(({ isDefault }) => isDefault)
  const takes = chosen?.takes
  // One agent's models mean nothing to another.
  const choose = (next: string) => {
    setName(next)
    for (const setting of ["model", "effort"]) setDraft(`new.${setting}`, "")
  }
  const submit = (event: Event) => {
    event.preventDefault()
    // This one takes the place of a failure whose prompt is still on the form.
    if (launch.problem && prompt === submitted) launch.dismiss()
    setSubmitted(prompt)
    launch.run(
      here("/sessions"),
      {
        prompt,
        title: given("title"),
        base: given("base"),
        branch: given("branch"),
        launcher: chosen?.launcher.name,
        model: takes?.model ? given("model") : undefined,
        effort: takes?.effort ? given("effort") : undefined,
        image: images.paths,
        after: draftOf("new.after").split("\n").filter(Boolean),
        finish: given("finish")
      },
      fields
    )
  }

  return (
    <div class="narrow">
      <Title text="New session" />
      <div class="heading">
        <div>
          <h1>New session</h1>
          <p class="soft">The agent gets a worktree and a branch of its own, and goes on when you close this page.</p>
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
          <DraftField name="title" label="Title" placeholder="The prompt's first line" />
          <DraftField name="base" label="Base" placeholder={usualBase ?? "The current commit"} />
          <DraftField name="branch" label="Branch" placeholder="Made from the title" />
        </div>
        <Await route={options}>
          {({ showHeadless }) => (
            <LauncherPicker launchers={launchers} showHeadless={showHeadless} chosen={chosen} onChoose={choose} />
          )}
        </Await>
        <div class="pair" hidden={!takes?.model && !takes?.effort}>
          {takes?.model && (
            <DraftField
              name="model"
              label="Model"
              placeholder={chosen?.launcher.settings.model ?? "The agent's own setting"}
              suggestions={takes.model}
            />
          )}
          {takes?.effort && (
            <DraftField
              name="effort"
              label="Effort"
              placeholder={chosen?.launcher.settings.effort ?? "The agent's own setting"}
              suggestions={takes.effort}
            />
          )}
        </div>
        <LaunchInstructions board={board} usual={options.value?.finish ?? "none"} />
        {(launch.busy || launch.problem) && <JobStatus command={launch} />}
        <div class="buttons end">
          {takes?.images && <AttachButton images={images} />}
          <kbd class="wide-only">{submitKey}</kbd>
          <button type="submit" class="primary" disabled={isStarting || images.busy || options.value === null}>
            Start session
          </button>
        </div>
      </form>
    </div>
  )
}
