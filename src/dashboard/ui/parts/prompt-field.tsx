import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { NodeChoice } from "../../protocol.ts"

interface Props {
  readonly value: string
  readonly onChange: (text: string) => void
  readonly nodes: ReadonlyArray<NodeChoice>
}

/** The prompt, with completion of a spec node after `[[`. */
export const PromptField = ({ value, onChange, nodes }: Props) => {
  const field = useRef<HTMLTextAreaElement>(null)
  const [caret, setCaret] = useState<number | null>(null)
  const [active, setActive] = useState(0)
  const placed = useRef<number | null>(null)

  useLayoutEffect(() => field.current?.focus(), [])
  useLayoutEffect(() => {
    if (placed.current !== null) field.current?.setSelectionRange(placed.current, placed.current)
    placed.current = null
    document.getElementById(`choice-${active}`)?.scrollIntoView({ block: "nearest" })
  })

  const typed = caret === null ? undefined : /\[\[([^[\]\n]*)$/.exec(value.slice(Math.max(0, caret - 200), caret))?.[1]
  const word = typed?.toLowerCase() ?? ""
  const leads = ({ id }: NodeChoice) => Number(id.toLowerCase().startsWith(word))
  const choices = (typed === undefined ? [] : nodes)
    .filter(({ id, title }) => `${id}\n${title}`.toLowerCase().includes(word))
    .sort((a, b) => leads(b) - leads(a))
    .slice(0, 50)

  const pick = (choice: NodeChoice | undefined) => {
    if (choice === undefined || caret === null || typed === undefined) return
    const start = `${value.slice(0, caret - typed.length)}${choice.id}]] `
    placed.current = start.length
    onChange(start + value.slice(caret).replace(/^[^[\]\s]*\]\] ?/, ""))
    setCaret(null)
  }

  const onKeyDown = (event: KeyboardEvent) => {
    if (choices.length === 0 || event.isComposing || event.ctrlKey || event.metaKey) return
    if (event.key === "ArrowDown") setActive((active + 1) % choices.length)
    else if (event.key === "ArrowUp") setActive((active + choices.length - 1) % choices.length)
    else if (event.key === "Enter" || event.key === "Tab") pick(choices[active])
    else if (event.key === "Escape") setCaret(null)
    else return /^(Arrow|Home|End)/.test(event.key) ? setCaret(null) : undefined
    event.preventDefault()
  }

  return (
    <div class="prompt">
      <textarea
        id="prompt"
        ref={field}
        rows={7}
        required
        placeholder="Describe the task as you would to a colleague."
        aria-autocomplete="list"
        aria-controls="choices"
        aria-activedescendant={choices.length > 0 ? `choice-${active}` : undefined}
        value={value}
        onKeyDown={onKeyDown}
        onBlur={() => setCaret(null)}
        onPointerDown={() => setCaret(null)}
        onInput={({ currentTarget }) => {
          onChange(currentTarget.value)
          setCaret(currentTarget.selectionStart)
          setActive(0)
        }}
      />
      <div id="choices" class="choices" role="listbox" aria-label="Spec nodes" hidden={choices.length === 0}>
        {choices.map((choice, index) => (
          <div
            key={choice.id}
            id={`choice-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onMouseDown={(event) => {
              event.preventDefault()
              pick(choice)
            }}
          >
            <code>{choice.id}</code>
            <span class="soft">{choice.title}</span>
            {choice.claimed && <span class="badge asking">claimed</span>}
          </div>
        ))}
      </div>
    </div>
  )
}
