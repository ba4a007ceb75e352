/** This module loads the YAML library, so import it on demand. */
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml"
import type { Frontmatter, SpecProblem } from "../domain/specs.ts"
import { normalisePattern, whyUnusable } from "./code-pattern.ts"
import { type Entry, entriesOf, freeText } from "./frontmatter-entries.ts"

/** Text copied from a web page has no-break spaces, which YAML doesn't take as indentation or after a key. */
const withPlainSpaces = (yaml: string) =>
  yaml.replace(/^[ \u00a0]*(?:(?:-|[\w-]+:)[ \u00a0]+)?/gm, (lead) => lead.replaceAll("\u00a0", " "))

const parseYaml = (yaml: string) => {
  const lineCounter = new LineCounter()
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false, logLevel: "error", uniqueKeys: false })
  const lineAt = (offset: number) => lineCounter.linePos(offset).line
  const lineOf = (node: unknown) => lineAt(isNode(node) ? (node.range?.[0] ?? 0) : 0)
  const [{ contents }, [error]] = [document, document.errors]
  const problem =
    error !== undefined
      ? { line: lineAt(error.pos[0]), message: `it is not valid YAML (${error.message})` }
      : contents !== null && !isMap(contents)
        ? { line: lineOf(contents), message: 'the frontmatter must be "key: value" lines' }
        : null
  return { document, lineOf, problem }
}

const strayCode = /^[\s>*-]*["']?code["']?\s*:/i

/**
 * Blanks each entry that isn't YAML. Such an entry is reported only if it is a list that spex reads, or could hide
 * `code`.
 */
const withoutFreeText = (entries: ReadonlyArray<Entry>) => {
  const hasCode = entries.some(({ key }) => key === "code")
  const problems: Array<SpecProblem> = []
  const kept = entries.flatMap(({ key, line, lines }) => {
    const { problem } = parseYaml(lines.join("\n"))
    if (problem === null) return lines
    const stray = hasCode ? -1 : lines.findIndex((text) => strayCode.test(text))
    if (key === "code" || key === "related") problems.push({ ...problem, line: line + problem.line - 1 })
    else if (stray >= 0) problems.push({ line: line + stray, message: '"code" counts only at the start of a line' })
    return lines.map(() => "")
  })
  return { yaml: kept.join("\n"), problems }
}

/** Only the known keys are looked at, a fixed number of levels deep, so no alias is ever expanded without bound. */
export const parseFrontmatter = (written: string): Frontmatter => {
  const yaml = withPlainSpaces(written)
  const [whole, entries] = [parseYaml(yaml), entriesOf(yaml)]
  const sifted = whole.problem !== null && entries.some(({ key }) => key !== null) ? withoutFreeText(entries) : null
  const { document, lineOf, problem } = sifted === null ? whole : parseYaml(sifted.yaml)
  const problems: Array<SpecProblem> = [...(sifted?.problems ?? []), ...(problem === null ? [] : [problem])]
  const complain = (node: unknown, message: string) => {
    problems.push({ line: lineOf(node), message })
    return []
  }
  const pairs = problem === null && isMap(document.contents) ? document.contents.items : []
  const pairsOf = (key: string) =>
    pairs.filter((one) => isScalar(one.key) && String(one.key.value).toLowerCase() === key)

  const texts = (key: string, given: unknown, depth: number): Array<{ text: string; line: number }> => {
    const node = isAlias(given) ? given.resolve(document) : given
    if (node === undefined) return complain(given, `"${key}" starts with *, which YAML needs in quotes`)
    if (node === null || (isScalar(node) && node.value === null)) return []
    if (isScalar(node)) return [{ text: String(node.source ?? node.value).trim(), line: lineOf(given) }]
    if (isSeq(node) && depth > 0) return node.items.flatMap((item) => texts(key, item, isAlias(item) ? 0 : depth - 1))
    return complain(given, `"${key}" must be text or a list of texts`)
  }
  const field = (key: string, depth: number) => {
    const found = pairsOf(key)
    if (found[1] !== undefined) complain(found[1].key, `"${key}" is set twice`)
    return found.flatMap(({ value }) => texts(key, value, depth)).filter(({ text }) => text !== "")
  }

  /** What YAML takes for a list, a tag or an alias, as in `[draft]`, `!urgent` or `*new*`, is a title as typed. */
  const title = () => {
    const given = pairsOf("title")[0]?.value
    const node = isAlias(given) ? given.resolve(document) : given
    if (isScalar(node) && !node.tag?.startsWith("!")) return node.value === null ? "" : String(node.source).trim()
    const entry = entries.find(({ key }) => key === "title")
    return entry === undefined ? "" : freeText(entry)
  }

  const code = field("code", 1).flatMap(({ text, line }) =>
    text.split(/\n\s*/).flatMap((written) => {
      const pattern = normalisePattern(written)
      const why = whyUnusable(pattern)
      if (why !== null) problems.push({ line, message: `the pattern "${written.slice(0, 100)}" ${why}` })
      return why === null ? [{ pattern, line }] : []
    })
  )
  // To YAML, an unquoted `[[id]]` in a list is two more lists.
  const related = field("related", 3).map(({ text }) => text)
  return { title: title() || null, code, related, problems }
}
