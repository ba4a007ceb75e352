import { Effect } from "effect"
import { SpecsInvalid, UnknownNode } from "../../../domain/errors/index.ts"
import { folderOf } from "../../../domain/naming.ts"
import {
  type Frontmatter,
  inTreeOrder,
  isSpecPath,
  nearNames,
  nodeIdOf,
  type Spec,
  type SpecFile,
  specFolder
} from "../../../domain/specs.ts"
import { loadMatcher } from "../../../formats/code-pattern.ts"
import { cleanText, splitFrontmatter } from "../../../formats/spec-markdown.ts"
import { Files, Project } from "../../../services/index.ts"

export const loadParser = Effect.map(
  Effect.promise(() => import("../../../formats/frontmatter.ts")),
  ({ parseFrontmatter }) => parseFrontmatter
)

/** A spec that can't be read or parsed is still a node. It carries its problems, and governs what could be made out. */
export const parseSpec = (parse: (yaml: string) => Frontmatter, file: SpecFile): Spec => {
  const text = cleanText(file.text)
  const { yaml, problem } = splitFrontmatter(text)
  const early = file.problem === null ? problem : { line: null, message: file.problem }
  return { id: nodeIdOf(file.path), path: file.path, text, ...parse(yaml), ...(early && { problems: [early] }) }
}

export const parseSpecs = (files: ReadonlyArray<SpecFile>): Effect.Effect<ReadonlyArray<Spec>> =>
  files.length === 0
    ? Effect.succeed([])
    : Effect.map(loadParser, (parse) =>
        inTreeOrder(files.filter(({ path }) => isSpecPath(path))).map((file) => parseSpec(parse, file))
      )

/** The spec files of the working tree that the command runs in. */
export const specFilesHere = Effect.flatMap(Effect.all([Files, Project]), ([files, { tree }]) => files.specs(tree))

/** Gives a way to find the nodes that govern a path. The specs themselves are governed by none. */
export const ownership = <A extends { readonly code: ReadonlyArray<{ readonly pattern: string }> }>(
  specs: ReadonlyArray<A>
) =>
  Effect.map(loadMatcher, (matcher) => {
    const rules = specs.map((spec) => ({ spec, tests: spec.code.map(({ pattern }) => matcher(pattern)) }))
    return (given: string) => {
      const path = given.normalize()
      if (path.startsWith(`${specFolder}/`)) return []
      return rules.filter(({ tests }) => tests.some((test) => test(path))).map(({ spec }) => spec)
    }
  })

/** The one readable spec with this id. */
export const findNode = (files: ReadonlyArray<SpecFile>, id: string) =>
  Effect.gen(function* () {
    const nodes = files.filter(({ path }) => isSpecPath(path))
    const [found, twin] = nodes.filter(({ path }) => nodeIdOf(path) === id.normalize())
    if (found === undefined) {
      const ids = nodes.map(({ path }) => nodeIdOf(path))
      return yield* new UnknownNode({ node: id, near: nearNames(id, ids) })
    }
    if (twin !== undefined) return yield* new SpecsInvalid({ detail: `${found.path} and ${twin.path} share one id` })
    if (found.problem !== null) return yield* new SpecsInvalid({ detail: `${found.path}: ${found.problem}` })
    return found
  })

/** A path as the tree knows it, under its own name and under that of whatever it links to. Empty if it lies outside. */
export const pathsInTree = (tree: string, cwd: string, given: string) =>
  Effect.gen(function* () {
    const files = yield* Files
    const path = given.startsWith("/") ? given : `${cwd}/${given}`
    const name = path.slice(folderOf(path).length)
    const linkItself = Effect.map(files.realPath(folderOf(path) || "/"), (folder) => folder + name)
    const found = yield* Effect.allSuccesses([files.realPath(path), linkItself, Effect.succeed(path)])
    const inside = found.filter((one) => one.startsWith(`${tree}/`) && !/\/\.{0,2}(\/|$)/.test(one))
    return [...new Set(inside)].map((one) => one.slice(tree.length + 1))
  })
