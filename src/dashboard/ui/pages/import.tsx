/** Queuing a backlog. Its tasks are shown first, and only those on screen are queued, in that order. */
import { useState } from "preact/hooks"
import { clip, count } from "../../../domain/naming.ts"
import type { Board, Imported, LaunchOptions, Outcome, PlannedTask } from "../../protocol.ts"
import { DraftField } from "../parts/draft-fields.tsx"
import { TaskOptions } from "../parts/instructions.tsx"
import { JobStatus } from "../parts/job.tsx"
import { MoveButtons, reordering } from "../parts/reorder.tsx"
import { RepositoryPicker } from "../parts/repository-picker.tsx"
import { Title } from "../parts/shell.tsx"
import { Await, Failure } from "../parts/states.tsx"
import { exactly } from "../parts/text.tsx"
import { call, useRoute } from "../state/api.ts"
import { useCommand } from "../state/command.ts"
import { useKeptFocus } from "../state/focus.ts"
import { useRepository } from "../state/repository.ts"
import { navigate } from "../state/router.ts"
import { useDraft } from "../state/storage.ts"
import { optionsIn, taskFields } from "../state/task-draft.ts"

type Task = PlannedTask & { readonly isLeftOut?: boolean }

const Tasks = ({ tasks, onChange }: { tasks: ReadonlyArray<Task>; onChange: (tasks: ReadonlyArray<Task>) => void }) => {
  useKeptFocus()
  const move = (key: string, before: string | null) => {
    const others = tasks.filter((one) => one.key !== key)
    const at = before === null ? others.length : others.findIndex((one) => one.key === before)
    onChange(others.toSpliced(at, 0, ...tasks.filter((one) => one.key === key)))
  }
  return (
    <ol class="card planned" aria-label="Tasks" {...reordering(move)}>
      {tasks.map((task) => (
        <li key={task.key} data-key={task.key} draggable>
          <input
            type="checkbox"
            aria-label={`Queue: ${task.title}`}
            checked={!task.isLeftOut}
            onChange={() => onChange(tasks.map((one) => (one === task ? { ...one, isLeftOut: !one.isLeftOut } : one)))}
          />
          <details>
            <summary>
              {task.issue && `#${task.issue.number} `}
              {task.title} {task.issue?.isTrusted === false && <span class="badge asking">by an outsider</span>}
              {task.after.length > 0 && <small> after {task.after.join(" and ")}</small>}
            </summary>
            <pre>{exactly(clip(task.prompt, 4000))}</pre>
          </details>
          <MoveButtons title={task.title} />
        </li>
      ))}
    </ol>
  )
}

export const ImportPage = ({ board }: { board: Board }) => {
  const { key, here } = useRepository()
  const options = useRoute<LaunchOptions>(here("/launchers"))
  const [[list, setList], [label]] = [useDraft("import.list"), useDraft("import.issues")]
  const [preview, setPreview] = useState<
    Outcome<Imported> & { readonly of: string; readonly tasks: ReadonlyArray<Task> }
  >()
  const queue = useCommand(["import"], { own: true }, () => navigate("/"))

  const source = list.trim() === "" ? { issues: label.trim() } : { list }
  const [request, of] = [
    { ...source, ...optionsIn("import", options.value, board, key) },
    JSON.stringify([key, source])
  ]
  const shown = preview?.of === of ? preview : null
  const only = shown?.tasks.flatMap((task) => (task.isLeftOut ? [] : [task.key])) ?? []
  const show = async () => {
    const outcome = await call<Imported>(here("/import/preview"), request)
    setPreview({ ...outcome, of, tasks: outcome.result?.tasks ?? [] })
  }
  const skipped = shown?.result?.skipped.length ?? 0

  return (
    <div class="narrow">
      <Title text="Import a backlog" />
      <div class="heading">
        <div>
          <h1>Import a backlog</h1>
          <p class="soft">Each open item becomes a session. Importing again makes nothing twice.</p>
        </div>
        <RepositoryPicker board={board} page="/import" />
      </div>
      <div class="card padded stack">
        <label class="field">
          A Markdown list
          <textarea
            rows={8}
            placeholder={"- [ ] Add a health endpoint\n- [ ] Alert when it is unhealthy (after: health endpoint)"}
            value={list}
            onInput={({ currentTarget }) => setList(currentTarget.value)}
          />
        </label>
        <div class="pair">
          {list.trim() === "" && (
            <DraftField draft="import.issues" label="Or the issues with this label" placeholder="agent" />
          )}
          <DraftField draft="import.base" label="Base" placeholder={options.value?.base ?? "The current commit"} />
        </div>
        <div class="buttons">
          <button type="button" disabled={`${list}${label}`.trim() === ""} onClick={show}>
            Show the tasks
          </button>
          {shown?.result && (
            <small role="status">
              {count(shown.tasks.length, "new task")}
              {skipped > 0 && `, and ${skipped} imported before`}. Drag them into order, or press Alt with an arrow key.
            </small>
          )}
        </div>
        <Failure problem={shown?.error ?? null} />
        {shown && shown.tasks.length > 0 && (
          <Tasks tasks={shown.tasks} onChange={(tasks) => setPreview({ ...shown, tasks })} />
        )}
        <Await route={options}>{(value) => <TaskOptions form="import" board={board} options={value} />}</Await>
        <JobStatus command={queue} />
        <div class="buttons end">
          <button
            type="button"
            class="primary"
            disabled={only.length === 0 || queue.busy}
            onClick={() =>
              queue.run(
                here("/import"),
                { ...request, only },
                ["list", "issues", ...taskFields].map((name) => `import.${name}`)
              )
            }
          >
            Queue {count(only.length, "task")}
          </button>
        </div>
      </div>
    </div>
  )
}
