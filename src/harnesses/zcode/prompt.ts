/** Linux refuses one argument of 128 KiB, and z-code reads no prompt from standard input. */
const argumentBytes = 120_000

/**
 * z-code cuts an attachment at 2,000 lines or 25,000 tokens, and counts up to two tokens for three characters. A part is
 * whole lines within these bounds, or a piece of one line that is longer.
 */
const [partCharacters, partLines] = [24_000, 1500]

/** A character may take two code units, and a piece with its newline has to fit in a part. */
const pieces = new RegExp(`[^\\n]{1,${partCharacters / 2 - 1}}\\n?|\\n`, "gu")

const split = (text: string) => {
  const parts: Array<string> = []
  let [part, lines] = ["", 0]
  for (const [piece] of text.matchAll(pieces)) {
    if (part.length + piece.length > partCharacters || lines === partLines) {
      parts.push(part)
      ;[part, lines] = ["", 0]
    }
    part += piece
    lines++
  }
  return [...parts, part]
}

/** The text for `--prompt`, and the files to attach, that bring a prompt to the model whole. */
export const packPrompt = (prompt: string) => {
  if (new TextEncoder().encode(prompt).length <= argumentBytes) {
    // z-code would take a leading slash for a command, and exit 0 without calling the model.
    return { text: prompt.trimStart().startsWith("/") ? `Task: ${prompt}` : prompt, parts: [] }
  }
  const parts = split(prompt)
  const text = `Your task is the text of the ${parts.length} attached files, joined in order. Read any that is not shown in full, then do it.`
  return { text, parts }
}
