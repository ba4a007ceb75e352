/** The JSON Schema that an MCP server sends with a form. The protocol allows only flat fields of simple types. */
import { Either, Schema } from "effect"
import { decoder } from "../domain/decode.ts"
import type { Choice, Field } from "../domain/form.ts"

const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optional(Schema.NullOr(schema))
const Text = Schema.String
const Titled = maybe(Schema.Array(Schema.Struct({ const: Text, title: maybe(Text) })))

const Choices = Schema.Struct({
  enum: maybe(Schema.Array(Text)),
  enumNames: maybe(Schema.Array(Text)),
  oneOf: Titled,
  anyOf: Titled
})

const Property = Schema.Struct({
  ...Choices.fields,
  type: maybe(Text),
  title: maybe(Text),
  description: maybe(Text),
  default: Schema.optional(Schema.Unknown),
  items: maybe(Choices)
})

const choicesIn = (given: typeof Choices.Type): ReadonlyArray<Choice> =>
  (
    given.oneOf ??
    given.anyOf ??
    (given.enum ?? []).map((value, index) => ({ const: value, title: given.enumNames?.[index] }))
  ).map((one) => ({ value: one.const, label: one.title ?? one.const, description: null }))

const types: Partial<Record<string, Field["type"]>> = {
  number: "number",
  integer: "integer",
  boolean: "boolean",
  array: "list"
}

/** A property that can't be made out is asked for as text. */
export const formFields = (properties: Readonly<Record<string, unknown>>, required: ReadonlyArray<string>) =>
  Object.entries(properties).map(([name, given]): Field => {
    const property = Either.getOrElse(decoder(Property)(given), (): typeof Property.Type => ({}))
    const choices = choicesIn(property.items ?? property)
    return {
      name,
      label: property.title ?? name,
      description: property.description ?? null,
      type: types[property.type ?? ""] ?? (choices.length > 0 ? "choice" : "text"),
      choices,
      required: required.includes(name),
      initial: property.default ?? null
    }
  })
