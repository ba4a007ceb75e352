import type { ComponentChildren } from "preact"
import { useId } from "preact/hooks"
import { useDraft } from "../state/storage.ts"

interface Props {
  readonly draft: string
  readonly label: string
  readonly placeholder: string
  readonly suggestions?: ReadonlyArray<string>
}

export const DraftField = ({ draft, label, placeholder, suggestions = [] }: Props) => {
  const [[text, setText], list] = [useDraft(draft), useId()]
  return (
    <label class="field">
      {label}
      <input
        placeholder={placeholder}
        spellcheck={draft.endsWith(".title")}
        autocapitalize="off"
        list={suggestions.length > 0 ? list : undefined}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <datalist id={list}>
        {suggestions.map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </label>
  )
}

export const DraftSwitch = ({ draft, children }: { draft: string; children: ComponentChildren }) => {
  const [on, set] = useDraft(draft)
  return (
    <label class="switch">
      <input type="checkbox" checked={on !== ""} onChange={() => set(on ? "" : "true")} />
      {children}
    </label>
  )
}

interface ChoiceProps {
  readonly draft: string
  readonly label: string
  readonly usual: string
  /** By value. */
  readonly choices: Readonly<Record<string, string>>
}

export const DraftChoice = ({ draft, label, usual, choices }: ChoiceProps) => {
  const [chosen, choose] = useDraft(draft)
  return (
    <label class="field">
      {label}
      <select value={chosen || usual} onChange={({ currentTarget }) => choose(currentTarget.value)}>
        {Object.entries(choices).map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
    </label>
  )
}
