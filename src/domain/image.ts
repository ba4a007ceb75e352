import { Schema } from "effect"

const Text = Schema.String

/** An image that goes with a message. `path` is spex's own copy, which lasts as long as the session. */
export const Image = Schema.Struct({ path: Text, mediaType: Text })

export type Image = typeof Image.Type

export const Images = Schema.optionalWith(Schema.Array(Image), { exact: true })
