import type { Board, LaunchOptions, SessionView } from "../../protocol.ts"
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
import { draftOf, useDraft } from "../state/storage.ts"
import { toast } from "../state/toasts.ts"

const fields = ["prompt", "title", "base"].map((name) => `new.${name}`)

export const NewSession = ({ board }: { board: Board }) => {
  const { here } = useRepository()
  const options = useRoute<LaunchOptions>(here("/launchers"))
  const [prompt, setPrompt] = useDraft("new.prompt")
  const [title, setTitle] = useDraft("new.title")
  const [base, setBase] = useDraft("new.base")
  const [name, setName] = useDraft("new.launcher")
  const [submitted, setSubmitted] = useDraft("new.submitted")
  const launch = useCommand<SessionView>(["launch"], { own: true }, (session, { notices }) => {
    for (const notice of notices) toast(notice, true)
    // Someone who is already writing the next prompt stays with it.
    if (draftOf("new.prompt") === "") navigate(sessionPath(session))
    else toast(`"${session.title}" has started.`)
  })
  const isStarting = launch.busy && prompt === submitted

  const { launchers = [], nodes = [], base: usualBase } = options.value ?? {}
  const chosen =
    launchers.find(({ launcher }) => launcher.name === name) ?? launchers.find(({ isDefault }) => isDefault)
  const submit = (event: Event) => {
    event.preventDefault()
    // This one takes the place of a failure whose prompt is still on the form.
    if (launch.problem && prompt === submitted) launch.dismiss()
    const given = (text: string) => text.trim() || undefined
    setSubmitted(prompt)
    launch.run(
      here("/sessions"),
      { prompt, title: given(title), base: given(base), launcher: chosen?.launcher.name },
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
      <form class="card padded stack" onSubmit={submit} onKeyDown={submitOnChord}>
        <div class="field">
          <label for="prompt">Prompt</label>
          <PromptField value={prompt} onChange={setPrompt} nodes={nodes} />
          {nodes.length > 0 && (
            <small>
              Type <kbd>[[</kbd> to name a spec node. The session claims the first one, and gets its spec.
            </small>
          )}
        </div>
        <div class="pair">
          <label class="field">
            Title
            <input
              placeholder="The prompt's first line"
              value={title}
              onInput={(event) => setTitle(event.currentTarget.value)}
            />
          </label>
          <label class="field">
            Base
            <input
              placeholder={usualBase ?? "The current commit"}
              spellcheck={false}
              autocapitalize="off"
              value={base}
              onInput={(event) => setBase(event.currentTarget.value)}
            />
          </label>
        </div>
        <Await route={options}>
          {({ showHeadless }) => (
            <LauncherPicker launchers={launchers} showHeadless={showHeadless} chosen={chosen} onChoose={setName} />
          )}
        </Await>
        {(launch.busy || launch.problem) && <JobStatus command={launch} />}
        <div class="buttons end">
          <kbd class="wide-only">{submitKey}</kbd>
          <button type="submit" class="primary" disabled={isStarting || options.value === null}>
            Start session
          </button>
        </div>
      </form>
    </div>
  )
}
