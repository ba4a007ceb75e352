/** A prompt hook gets a prompt's text and no message id, so outbox entries are also found by digests of their texts. */
import { Hash } from "effect"
import type { Outgoing } from "./record/session.ts"

export const digestOf = (text: string) => `${text.trim().length}:${Hash.string(text.trim())}`

/** For each text, the id of the first of these entries that has it. */
export const idsOfTexts = (entries: ReadonlyArray<Outgoing>, texts: ReadonlyArray<string>) =>
  texts.flatMap((text) => entries.find(({ digest }) => digest === digestOf(text))?.id ?? [])

const lengthOf = ({ digest }: Outgoing) => Number.parseInt(digest, 10)

/** The hook for a `started` message is usually skipped, so another entry with the same text is the likelier match. */
const likeliest = (entries: ReadonlyArray<Outgoing>, text: string) => {
  const digest = digestOf(text)
  const matches = entries.filter((entry) => entry.digest === digest)
  return matches.find(({ state }) => state !== "started") ?? matches[0]
}

/** The entry with the longest message that is the first lines of this text. */
const leading = (entries: ReadonlyArray<Outgoing>, text: string) =>
  [...new Set(entries.map(lengthOf))]
    .filter((length) => length === text.length || /^\s*\n/.test(text.slice(length)))
    .sort((a, b) => b - a)
    .map((length) => likeliest(entries, text.slice(0, length)))
    .find((entry) => entry !== undefined)

/**
 * The entries that a prompt is made of, each with its text. An agent may join the messages that are waiting when a
 * turn begins, with line breaks between them. Empty if any part of the prompt is no entry's.
 */
export const partsOfPrompt = (entries: ReadonlyArray<Outgoing>, prompt: string) => {
  const whole = likeliest(entries, prompt)
  if (whole !== undefined) return [{ entry: whole, text: prompt }]
  const parts: Array<{ readonly entry: Outgoing; readonly text: string }> = []
  let [rest, unmatched] = [prompt.trim(), entries]
  while (rest !== "") {
    const entry = leading(unmatched, rest)
    if (entry === undefined) return []
    parts.push({ entry, text: rest.slice(0, lengthOf(entry)) })
    rest = rest.slice(lengthOf(entry)).trimStart()
    unmatched = unmatched.filter((other) => other !== entry)
  }
  return parts
}
