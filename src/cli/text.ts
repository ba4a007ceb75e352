/** Control characters, and those that reorder text, could rewrite the screen or disguise a command. */
const unsafe = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`

/** Anyone's text, made safe for a terminal. */
export const plain = (text: string) => text.replaceAll("\r\n", "\n").replace(unsafe, escaped)

export const oneLine = (text: string) => plain(text.replace(/\s+/g, " ").trim())

/** One line of JSON that is as safe on a terminal, and to readers that split lines at U+2028. */
export const jsonLine = (value: unknown) =>
  `${JSON.stringify(value)
    .replace(unsafe, escaped)
    .replace(/[\u2028\u2029]/g, escaped)}\n`

export const indent = (text: string, by = "  ") => text.replace(/^(?=.)/gm, by)

const colours = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 }
export type Colour = keyof typeof colours

export const paint = (colour: Colour | null, text: string) =>
  colour !== null && process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb"
    ? `\x1b[${colours[colour]}m${text}\x1b[0m`
    : text

/** Latin letters, dashes, quotes and the ellipsis take one column each. */
const isNarrow = (text: string) => /^[ -~\u00a0-\u00ac\u00ae-\u024f\u2010-\u2027]*$/.test(text)

/** Loading string-width takes longer than starting Node, so only text that needs it pays. */
const widthOf = (text: string) =>
  isNarrow(text) ? text.length : (require("string-width") as typeof import("string-width")).default(text)

/** Cuts one line to a number of terminal columns. */
export const fit = (line: string, columns: number) => {
  // No character that takes a column needs more code units than this.
  const text = line.slice(0, columns * 32)
  if (widthOf(text) <= columns) return text
  if (isNarrow(text)) return `${text.slice(0, Math.max(0, columns - 1))}…`
  let kept = ""
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (widthOf(kept + segment) >= columns) break
    kept += segment
  }
  return `${kept}…`
}

export type Cell = string | readonly [text: string, colour: Colour | null]

/** Aligned columns. On a terminal, the columns from `flexibleFrom` on are cut so that each row fits. */
export const table = (
  head: ReadonlyArray<string>,
  body: ReadonlyArray<ReadonlyArray<Cell>>,
  flexibleFrom = head.length - 1
) => {
  const rows = [head.map((text): Cell => [text, "dim"]), ...body].map((row) =>
    row.map((cell) => {
      const [text, colour] = typeof cell === "string" ? [cell, null] : cell
      const line = fit(oneLine(text.slice(0, 2000)), 100)
      return { line, width: widthOf(line), colour }
    })
  )
  const widths = head.map((_, column) => rows.reduce((widest, row) => Math.max(widest, row[column]?.width ?? 0), 0))
  const room = (process.stdout.isTTY && process.stdout.columns) || Number.POSITIVE_INFINITY
  for (let over = widths.reduce((sum, width) => sum + width + 2, -2) - room; over > 0; over--) {
    const widest = widths.lastIndexOf(Math.max(...widths.slice(flexibleFrom)))
    widths[widest] = Math.max(4, (widths[widest] ?? 0) - 1)
  }
  return rows
    .map((row) =>
      row
        .map(({ line, width, colour }, column) => {
          const columns = widths[column] ?? 0
          const text = width > columns ? fit(line, columns) : line
          return paint(colour, text) + " ".repeat(columns - (width > columns ? widthOf(text) : width))
        })
        .join("  ")
        .trimEnd()
    )
    .join("\n")
}

/** Labelled values, leaving out those that are null. */
export const facts = (pairs: ReadonlyArray<readonly [string, string | null]>) => {
  const width = Math.max(...pairs.map(([label]) => label.length)) + 2
  return pairs
    .flatMap(([label, value]) => (value === null ? [] : [paint("dim", label.padEnd(width)) + oneLine(value)]))
    .join("\n")
}

export const age = (since: string) => {
  const seconds = Math.max(0, (Date.now() - Date.parse(since)) / 1000)
  const [unit, size] = (
    [
      ["d", 86_400],
      ["h", 3600],
      ["m", 60]
    ] as const
  ).find(([, one]) => seconds >= one) ?? ["s", 1]
  return `${Math.floor(seconds / size)}${unit}`
}
