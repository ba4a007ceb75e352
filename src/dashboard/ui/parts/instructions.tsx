import { Plus, X } from "lucide-preact"
import { useState } from "preact/hooks"
import { clip, shortId } from "../../../domain/naming.ts"
import type { Board, LaunchOptions } from "../../protocol.ts"
import { useRepository } from "../state/repository.ts"
import { drafts, setDraft } from "../state/storage.ts"
import { afterIn, launcherIn, sessionsToFollow } from "../state/task-draft.ts"
import { DraftChoice, DraftField, DraftSwitch } from "./draft-fields.tsx"
import { LauncherPicker } from "./launcher-picker.tsx"

const finishes = {
  none: "Leave it for me to review",
  verify: "Run the check",
  land: "Run the check, then merge",
  pr: "Run the check, then open a pull request",
  ship: "Open a pull request, and follow it to its merge"
}

interface Props {
  readonly form: string
  readonly board: Board
  /** The session that is being edited. */
  readonly own?: string
}

/** The list holds one choice, so the arrow keys can go through it. Earlier choices are chips. */
const StartAfter = ({ form, board, own }: Props) => {
  const { key } = useRepository()
  const [isAdding, setAdding] = useState(false)
  const after = afterIn(form, board, key)
  const [chips, choice = ""] = isAdding ? [after] : [after.slice(0, -1), after.at(-1)]
  const set = (ids: ReadonlyArray<string>) => setDraft(`${form}.after`, ids.filter(Boolean).join("\n"))
  const titleOf = (id: string) =>
    `${clip(board.sessions.find((one) => one.id === id)?.title ?? "", 80)} (${shortId(id)})`
  const choose = (id: string) => {
    set([...chips, id])
    setAdding(id === "" && chips.length > 0)
  }
  return (
    <div class="stack">
      <label class="field">
        Start after
        <select value={choice} onChange={({ currentTarget }) => choose(currentTarget.value)}>
          <option value="">{chips.length === 0 ? "Nothing: as soon as there is a slot" : "Nothing else"}</option>
          {sessionsToFollow(board, key).map(
            ({ id }) =>
              id !== own &&
              !chips.includes(id) && (
                <option key={id} value={id}>
                  {titleOf(id)}
                </option>
              )
          )}
        </select>
      </label>
      <ul class="buttons chips" aria-label="Sessions that must land first" hidden={after.length === 0}>
        {chips.map((id) => (
          <li key={id}>
            After {titleOf(id)} has landed
            <button
              type="button"
              class="icon small"
              aria-label={`Don't wait for ${shortId(id)}`}
              onClick={() => set(after.filter((one) => one !== id))}
            >
              <X />
            </button>
          </li>
        ))}
        {choice !== "" && (
          <li>
            <button type="button" class="small" onClick={() => setAdding(true)}>
              <Plus /> And another
            </button>
          </li>
        )}
      </ul>
    </div>
  )
}

/** Which agent a task gets, when it starts, and what becomes of its work while nobody is watching. */
export const TaskOptions = ({ options, ...props }: Props & { readonly options: LaunchOptions }) => {
  drafts.use()
  const [{ form }, { launchers, showHeadless }] = [props, options]
  const chosen = launcherIn(form, options)
  // One agent's models mean nothing to another.
  const choose = (name: string) => {
    setDraft(`${form}.launcher`, name)
    for (const setting of ["model", "effort"]) setDraft(`${form}.${setting}`, "")
  }
  const setting = (name: "model" | "effort", label: string) =>
    chosen?.takes[name] && (
      <DraftField
        draft={`${form}.${name}`}
        label={label}
        placeholder={chosen.launcher.settings[name] ?? "The agent's own setting"}
        suggestions={chosen.takes[name]}
      />
    )
  const reviewers = launchers.flatMap(({ launcher: { name }, isSetUp, takes }) =>
    isSetUp && takes.messages ? [[name, name]] : []
  )
  return (
    <>
      <LauncherPicker launchers={launchers} showHeadless={showHeadless} chosen={chosen} onChoose={choose} />
      <div class="pair" hidden={!chosen?.takes.model && !chosen?.takes.effort}>
        {setting("model", "Model")}
        {setting("effort", "Effort")}
      </div>
      <div class="pair">
        <StartAfter {...props} />
        <DraftChoice
          draft={`${form}.finish`}
          label="When it proposes a merge"
          usual={options.finish ?? "none"}
          choices={finishes}
        />
        <DraftChoice
          draft={`${form}.reviewer`}
          label="Reviewer"
          usual={options.reviewer ?? "none"}
          choices={{ none: "No second agent", ...Object.fromEntries(reviewers) }}
        />
      </div>
      <DraftSwitch draft={`${form}.first`}>Put at the front of the queue</DraftSwitch>
    </>
  )
}
