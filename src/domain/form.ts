/** What a question or a form asks for, in a shape that a page can draw. */

export interface Choice {
  readonly value: string
  readonly label: string
  readonly description: string | null
}

export interface Field {
  readonly name: string
  readonly label: string
  readonly description: string | null
  /** A `text` may suggest `choices`. A `choice` takes one of them, and a `list` any number. */
  readonly type: "text" | "secret" | "number" | "integer" | "boolean" | "choice" | "list"
  readonly choices: ReadonlyArray<Choice>
  readonly required: boolean
  readonly initial: unknown
}

export interface Form {
  /** What is said above the fields. */
  readonly heading: string | null
  readonly fields: ReadonlyArray<Field>
  /** The answer is a JSON object by the fields' names, or else plain words. */
  readonly answer: "json" | "text"
}

export const question = (
  name: string,
  label: string,
  options: ReadonlyArray<{ readonly label: string; readonly description?: string | null | undefined }>,
  type: Field["type"] = "text"
): Field => ({
  name,
  label,
  description: null,
  type,
  choices: options.map((one) => ({ value: one.label, label: one.label, description: one.description ?? null })),
  required: true,
  initial: null
})

/** A field as one line of a note. */
export const fieldText = ({ name, type, choices, required, description }: Field) =>
  `- ${name} (${[type, ...choices.map(({ value }) => JSON.stringify(value))].join(" ")}${required ? ", required" : ""})` +
  (description === null ? "" : `: ${description}`)
