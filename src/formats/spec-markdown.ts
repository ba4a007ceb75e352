/** The parts of a spec, or of a prompt, that need no parser library. */
import { limits } from "../domain/limits.ts"
import type { SpecProblem } from "../domain/specs.ts"

export const cleanText = (text: string) => text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n")

/** YAML can also end at a line of three dots. With `code` still to come above the `---`, such a line is only prose. */
const closingLine = (text: string) => {
  const [dashes, dots] = [text.search(/^---[ \t]*$/m), text.search(/^\.\.\.[ \t]*$/m)]
  if (dots < 0 || dashes < 0) return Math.max(dots, dashes)
  const codeAt = text.search(/^code[ \t]*:/im)
  return dashes < dots || (dots < codeAt && codeAt < dashes) ? dashes : dots
}

/** The YAML at the top of clean text. It keeps the lines above it, blank, so that line numbers are the file's. */
export const splitFrontmatter = (text: string): { readonly yaml: string; readonly problem: SpecProblem | null } => {
  const refuse = (offset: number, message: string) => ({
    yaml: "",
    problem: { line: text.slice(0, offset).split("\n").length, message }
  })
  const opening = /^\s*---[ \t]*\n/.exec(text)?.[0]
  const rest = text.slice(opening?.length)
  // With nothing between the first two --- lines, what was meant as frontmatter may lie below them.
  if (opening === undefined || /^\n*---[ \t]*\n/.test(rest)) {
    const buried = /^[ \t]*code[ \t]*:/im.exec(withoutCode(text.slice(0, 2000)))
    return buried === null
      ? { yaml: "", problem: null }
      : refuse(buried.index, '"code" counts only in frontmatter, between two --- lines at the very top')
  }
  const end = closingLine(rest)
  if (end < 0) return refuse(opening.length - 1, "the frontmatter has no closing --- line")
  if (end > limits.frontmatterCharacters) {
    return refuse(0, `the frontmatter is over the limit of ${limits.frontmatterCharacters} characters`)
  }
  return { yaml: opening.replace(/[^\n]/g, "") + rest.slice(0, end), problem: null }
}

const blank = (text: string) => " ".repeat(text.length)

/** Blanks fenced blocks and code spans, keeping every offset. */
const withoutCode = (text: string) => {
  let fence: string | null = null
  const lines = text.split("\n").map((line) => {
    const mark = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1]
    if (fence === null && mark === undefined) return line.replace(/``.{1,500}?``|`[^`]*`/g, blank)
    if (fence === null) fence = mark ?? null
    else if (mark?.startsWith(fence)) fence = null
    return blank(line)
  })
  return lines.join("\n")
}

/** A name, with an optional heading or label. `[[ -f x ]]`, `[[:alpha:]]`, `[[1, 2]]` and `list[[1]]` are not links. */
const link =
  /(?<![A-Za-z0-9\\])\[\[([^\s[\]|#,:"'$][^\n[\]|#,:"'$]{0,254}?)(?<!\s)(?:#[^\n[\]|]{0,500}?)?(?:\\?\|([^\n[\]]{0,500}))?\]\]/g

const linkHere = new RegExp(link.source, "y")

/** The link that starts at this offset, for a parser that has already set code apart. In a table, a label follows `\|`. */
export const linkAt = (text: string, offset: number) => {
  linkHere.lastIndex = offset
  const [whole, id = "", label] = linkHere.exec(text) ?? []
  return whole === undefined ? null : { whole, id: id.normalize(), label: label?.trim() || null }
}

/** Clean text without its frontmatter. */
export const bodyOf = (text: string) => {
  const { yaml } = splitFrontmatter(text)
  return yaml === "" ? text : text.split("\n").slice(yaml.split("\n").length).join("\n")
}

export const linksIn = (text: string) =>
  text.includes("[[")
    ? withoutCode(text)
        .split("\n")
        .flatMap((line, index) =>
          [...line.matchAll(link)].map(([, id = ""]) => ({ id: id.normalize(), line: index + 1 }))
        )
    : []
