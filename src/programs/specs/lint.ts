import { Effect } from "effect"
import { isSpecPath, nearNames, type Spec, type SpecProblem } from "../../domain/specs.ts"
import { listPaths } from "../../domain/work.ts"
import { fixedStart, loadMatcher } from "../../formats/code-pattern.ts"
import { linksIn } from "../../formats/spec-markdown.ts"
import { Diffs } from "../../services/index.ts"
import { parseSpecs, specFilesHere } from "./nodes/load.ts"

export interface Finding extends SpecProblem {
  readonly kind: "unreadable" | "frontmatter" | "duplicate-id" | "unmatched-code" | "dead-link" | "drift"
  /** Code can change without changing what its spec says, so drift alone is a warning. */
  readonly severity: "error" | "warning"
  readonly node: string | null
  readonly file: string
}

/** The part of a sorted list that starts with `start`, so that each pattern is tried on few files. */
const startingWith = (sorted: ReadonlyArray<string>, start: string) => {
  const firstFrom = (text: string) => {
    let [low, high] = [0, sorted.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((sorted[middle] ?? "") < text) low = middle + 1
      else high = middle
    }
    return low
  }
  return sorted.slice(firstFrom(start), firstFrom(`${start}\uffff`))
}

/** Suggestions cost a comparison with every id, so only this many dead links get them. */
const suggested = 100

export const lintSpecs = Effect.gen(function* () {
  const found = yield* specFilesHere
  const specs = yield* parseSpecs(found)
  const findings = found.flatMap(
    ({ path: file, problem }): Array<Finding> =>
      problem === null || isSpecPath(file)
        ? []
        : [{ kind: "unreadable", severity: "error", node: null, file, line: null, message: problem }]
  )
  if (specs.length === 0) return { nodes: 0, findings }

  const [inventory, matcher] = yield* Effect.all([(yield* Diffs).inventory, loadMatcher])
  const files = inventory.files.map((path) => path.normalize()).sort()
  const ages = new Map([...inventory.age].map(([path, age]) => [path.normalize(), age]))
  const ageOf = (path: string) => ages.get(path.normalize()) ?? Number.POSITIVE_INFINITY
  const firstWithId = new Map<string, Spec>(specs.toReversed().map((spec) => [spec.id, spec]))

  for (const spec of specs) {
    const report = (kind: Finding["kind"], line: number | null, message: string) =>
      findings.push({
        kind,
        severity: kind === "drift" ? "warning" : "error",
        node: spec.id,
        file: spec.path,
        line,
        message
      })

    for (const { line, message } of spec.problems) report(line === null ? "unreadable" : "frontmatter", line, message)
    const first = firstWithId.get(spec.id)
    if (first !== spec) report("duplicate-id", null, `the id "${spec.id}" is also that of ${first?.path}`)

    const governed = spec.code.flatMap(({ pattern, line }) => {
      const matched = startingWith(files, fixedStart(pattern)).filter(matcher(pattern))
      if (matched.length === 0) report("unmatched-code", line, `"${pattern}" matches no file`)
      return matched
    })
    for (const { id, line } of linksIn(spec.text).filter((link) => !firstWithId.has(link.id))) {
      const near = findings.length < suggested ? nearNames(id, [...firstWithId.keys()]) : []
      report("dead-link", line, `[[${id}]] is no node${near.length === 0 ? "" : `; the nearest: ${near.join(", ")}`}`)
    }
    const newer = [...new Set(governed)].filter((path) => !isSpecPath(path) && ageOf(path) < ageOf(spec.path))
    if (newer.length > 0) report("drift", null, `changed since this spec did: ${listPaths(newer)}`)
  }
  return { nodes: specs.length, findings }
}).pipe(Effect.withSpan("lintSpecs"))
