import type { LaunchOptions, SessionView } from "../../protocol.ts"
import { JobStatus } from "../parts/job.tsx"
import { LauncherPicker } from "../parts/launcher-picker.tsx"
import { PromptField } from "../parts/prompt-field.tsx"
import { Title } from "../parts/shell.tsx"
import { Await } from "../parts/states.tsx"
import { useRoute } from "../state/api.ts"
import { useCommand } from "../state/command.ts"
import { submitKey, submitOnChord } from "../state/keyboard.ts"
import { navigate, sessionPath } from "../state/router.ts"
import { useDraft } from "../state/storage.ts"
import { toast } from "../state/toasts.ts"

export const NewSession = () => {
  const options = useRoute<LaunchOptions>("/launchers")
  const [prompt, setPrompt] = useDraft("new.prompt")
  const [title, setTitle] = useDraft("new.title")
  const [base, setBase] = useDraft("new.base")
  const [name, setName] = useDraft("new.launcher")
  const launch = useCommand<SessionView>("launch", (session, { notices, missed }) => {
    for (const clear of [setPrompt, setTitle, setBase]) clear("")
    for (const notice of notices) toast(notice, true)
    if (!missed) navigate(sessionPath(session))
  })

  const { launchers = [], nodes = [], base: usualBase } = options.value ?? {}
  const chosen =
    launchers.find(({ launcher }) => launcher.name === name) ?? launchers.find(({ isDefault }) => isDefault)
  const submit = (event: Event) => {
    event.preventDefault()
    const given = (text: string) => text.trim() || undefined
    void launch.run("/sessions", { prompt, title: given(title), base: given(base), launcher: chosen?.launcher.name })
  }

  return (
    <div class="narrow">
      <Title text="New session" />
      <div class="heading">
        <div>
          <h1>New session</h1>
          <p class="soft">The agent gets a worktree and a branch of its own, and goes on when you close this page.</p>
        </div>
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
        <JobStatus command={launch} />
        <div class="buttons end">
          <kbd class="wide-only">{submitKey}</kbd>
          <button type="submit" class="primary" disabled={launch.busy || options.value === null}>
            Start session
          </button>
        </div>
      </form>
    </div>
  )
}
