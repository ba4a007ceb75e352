/** It needs the YAML library, so import it on demand. */
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml"
import type { Frontmatter, SpecProblem } from "../domain/specs.ts"
import { normalisePattern, whyUnusable } from "./code-pattern.ts"

/** Text copied from a web page has no-break spaces, which YAML doesn't take as indentation or after a key. */
const withPlainSpaces = (yaml: string) =>
  yaml.replace(/^[ \u00a0]*(?:(?:-|[\w-]+:)[ \u00a0]+)?/gm, (lead) => lead.replaceAll("\u00a0", " "))

/** Only the known keys are looked at, a fixed number of levels deep, so no alias is ever expanded without bound. */
export const parseFrontmatter = (yaml: string): Frontmatter => {
  const lineCounter = new LineCounter()
  const document = parseDocument(withPlainSpaces(yaml), { lineCounter, prettyErrors: false, logLevel: "error" })
  const problems: Array<SpecProblem> = []
  const lineOf = (node: unknown) => lineCounter.linePos(isNode(node) ? (node.range?.[0] ?? 0) : 0).line
  const complain = (node: unknown, message: string) => {
    problems.push({ line: lineOf(node), message })
    return []
  }

  const { contents, errors } = document
  if (errors[0] !== undefined) {
    const { pos, message } = errors[0]
    problems.push({ line: lineCounter.linePos(pos[0]).line, message: `it is not valid YAML (${message})` })
  } else if (contents !== null && !isMap(contents)) {
    complain(contents, 'the frontmatter must be "key: value" lines')
  }
  const pairs = problems.length === 0 && isMap(contents) ? contents.items : []

  const texts = (key: string, given: unknown, depth: number): Array<{ text: string; line: number }> => {
    const node = isAlias(given) ? given.resolve(document) : given
    if (node === undefined) return complain(given, `"${key}" starts with *, which YAML needs in quotes`)
    if (node === null || (isScalar(node) && node.value === null)) return []
    if (isScalar(node)) return [{ text: String(node.source ?? node.value).trim(), line: lineOf(given) }]
    if (isSeq(node) && depth > 0) return node.items.flatMap((item) => texts(key, item, isAlias(item) ? 0 : depth - 1))
    return complain(given, `"${key}" must be ${key === "title" ? "text" : "text or a list of texts"}`)
  }
  const field = (key: string, depth: number) => {
    const [pair, repeated] = pairs.filter((one) => isScalar(one.key) && String(one.key.value).toLowerCase() === key)
    if (repeated !== undefined) complain(repeated.key, `"${key}" is set twice`)
    return texts(key, pair?.value ?? null, depth).filter(({ text }) => text !== "")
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
  return { title: field("title", 0)[0]?.text ?? null, code, related, problems }
}
