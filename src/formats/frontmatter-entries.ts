/** Cuts frontmatter at its top-level keys, so that text which isn't YAML spoils only the key that it is under. */

export interface Entry {
  /** In lower case. Null for the lines above the first key. */
  readonly key: string | null
  /** The line that the entry starts at, counted from 1. */
  readonly line: number
  readonly lines: ReadonlyArray<string>
}

/** The second form takes in `key:value` and `code = src`, which are meant as keys although YAML disagrees. */
const keyLine = /^(?:([^\s#\]}-][^:]*):(?:\s|$)|([\w-]+(?=:)|code(?=\s*[=：])))/i

const keyOf = (line: string) => {
  const [, spaced, cramped] = keyLine.exec(line) ?? []
  const key = (spaced ?? cramped)?.trim().toLowerCase()
  return key?.replace(/^(["'])(.*)\1$/, "$2") ?? null
}

export const entriesOf = (yaml: string): ReadonlyArray<Entry> => {
  const margin = /^( *)[^\s#]/m.exec(yaml)?.[1] ?? ""
  const entries: Array<Entry & { readonly lines: Array<string> }> = []
  for (const [index, text] of yaml.split("\n").entries()) {
    const key = keyOf(text.startsWith(margin) ? text.slice(margin.length) : text)
    const current = entries.at(-1)
    if (key === null && current !== undefined) current.lines.push(text)
    else entries.push({ key, line: index + 1, lines: [text] })
  }
  return entries
}

/** An entry's value as it was typed, on one line. */
export const freeText = ({ lines }: Entry) =>
  lines
    .filter((line) => !line.trimStart().startsWith("#"))
    .join(" ")
    .replace(/^[^:]*:/, "")
    .replace(/[ \t]+/g, " ")
    .trim()
