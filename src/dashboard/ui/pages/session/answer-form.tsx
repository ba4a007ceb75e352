import type { Field, Form } from "../../../protocol.ts"

export type Answers = Readonly<Record<string, unknown>>

const isGiven = (value: unknown) => value !== null && value !== undefined && value !== ""

const answerTo = ({ name, type, initial }: Field, answers: Answers) =>
  answers[name] ?? initial ?? (type === "boolean" ? false : null)

/** The fields' values as the one text that the agent takes. */
export const encodeAnswers = ({ fields, answer }: Form, answers: Answers) => {
  const given = fields.flatMap((field) => {
    const value = answerTo(field, answers) ?? (field.type === "list" && field.required ? [] : null)
    return isGiven(value)
      ? [{ field, value: field.type === "number" || field.type === "integer" ? Number(value) : value }]
      : []
  })
  if (answer === "json") return JSON.stringify(Object.fromEntries(given.map(({ field, value }) => [field.name, value])))
  return given
    .map(({ field, value }) => [...(fields.length === 1 ? [] : [field.label]), [value].flat().join(", ")].join("\n"))
    .join("\n\n")
}

const inputs = {
  text: { type: "text" },
  secret: { type: "password", autocomplete: "off" },
  number: { type: "number", step: "any" },
  integer: { type: "number", step: "1" }
} as const

interface Props {
  readonly field: Field
  readonly answers: Answers
  readonly onChange: (value: unknown) => void
}

export const AnswerField = ({ field, answers, onChange }: Props) => {
  const { name, label, description, type, choices, required } = field
  const value = answerTo(field, answers)
  const picked: ReadonlyArray<unknown> = [value].flat()
  const isTyped = type !== "boolean" && type !== "choice" && type !== "list"
  const isPicked = choices.some((choice) => choice.value === value)
  const toggled = (one: string) =>
    picked.includes(one) ? picked.filter((other) => other !== one) : [...picked.filter(isGiven), one]
  return (
    <fieldset class="answer stack">
      <legend>
        {label} {!required && <small>optional</small>}
      </legend>
      {description !== null && <small>{description}</small>}
      {type === "boolean" && (
        <label class="switch">
          <input
            type="checkbox"
            aria-label={label}
            checked={value === true}
            onChange={() => onChange(value !== true)}
          />{" "}
          Yes
        </label>
      )}
      {choices.map((choice) => (
        <label key={choice.value} class="option">
          <input
            type={type === "list" ? "checkbox" : "radio"}
            name={name}
            required={required && type === "choice"}
            checked={picked.includes(choice.value)}
            onChange={() => onChange(type === "list" ? toggled(choice.value) : choice.value)}
          />
          <strong>{choice.label}</strong>
          {choice.description && <span class="soft">{choice.description}</span>}
        </label>
      ))}
      {isTyped && (
        <input
          {...inputs[type]}
          aria-label={choices.length > 0 ? `Another answer to: ${label}` : label}
          placeholder={choices.length > 0 ? "Or write your own answer" : ""}
          required={required && !isPicked}
          value={String(value ?? "")}
          onInput={({ currentTarget }) => onChange(currentTarget.value)}
        />
      )}
    </fieldset>
  )
}
