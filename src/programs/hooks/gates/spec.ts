import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../../domain/decode.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { gaveSpecs } from "../../../domain/record/gate-state.ts"
import { denialReason } from "../../../domain/spec-text.ts"
import { isSpecPath, nodeIdOf } from "../../../domain/specs.ts"
import { runFolder } from "../../../domain/state-paths.ts"
import { cleanText, splitFrontmatter } from "../../../formats/spec-markdown.ts"
import { Files, logFailure, Project } from "../../../services/index.ts"
import { change } from "../../records/change.ts"
import { loadParser, ownership, pathsInTree } from "../../specs/nodes/load.ts"
import type { Gate } from "./gate.ts"

/** Each frontmatter's `code` patterns. Losing this file costs only time, so each new parser takes a new version. */
const decodeCache = jsonDecoder(
  Schema.Struct({
    version: Schema.Literal(2),
    rows: Schema.Array(Schema.Tuple(Schema.String, Schema.Array(Schema.String)))
  })
)

/** The nodes of a session's tree. Parsing YAML is most of the cost, so its result is kept by the text that gave it. */
const nodesOf = (sessionId: SessionId, tree: string) =>
  Effect.gen(function* () {
    const files = yield* Files
    const nodes = (yield* files.specs(tree))
      .filter(({ path }) => isSpecPath(path))
      .map(({ path, text }) => ({ id: nodeIdOf(path), path, text: cleanText(text) }))
    const heads = nodes.map(({ text }) => splitFrontmatter(text).yaml)
    const cache = `${runFolder((yield* Project).stateDir, sessionId)}/spec-patterns.json`
    const cached = yield* Effect.orElseSucceed(files.read(cache), () => null)
    let rows = new Map(Either.getOrNull(decodeCache(cached ?? ""))?.rows)
    if (heads.some((yaml) => !rows.has(yaml))) {
      const parse = yield* loadParser
      rows = new Map(heads.map((yaml) => [yaml, rows.get(yaml) ?? parse(yaml).code.map(({ pattern }) => pattern)]))
      yield* files
        .write(cache, JSON.stringify({ version: 2, rows: [...rows] }))
        .pipe(logFailure("Caching spec patterns"))
    }
    return nodes.map((node, index) => ({
      ...node,
      code: (rows.get(heads[index] ?? "") ?? []).map((pattern) => ({ pattern }))
    }))
  })

/** More nodes in one denial would leave no room for their text. The rest are given when the edit is made again. */
const nodesAtOnce = 20

/** Denies the first edit of each node's files, with that node's spec as the reason. */
export const specGate: Gate = ({ id, worktree }, { tool, cwd }) =>
  Effect.gen(function* () {
    if (tool === null || tool.edits.length === 0) return null
    const paths = (yield* Effect.forEach(new Set(tool.edits), (edit) => pathsInTree(worktree, cwd, edit))).flat()
    const nodes = paths.length === 0 ? [] : yield* nodesOf(id, worktree)
    const governing = nodes.length === 0 ? [] : [...new Set(paths.flatMap(yield* ownership(nodes)))]
    if (governing.length === 0) return null

    // The specs are chosen inside the write, so that of two edits at once only one is given each spec.
    let due: typeof governing = []
    yield* change(id, (session, at) => {
      due = governing.filter((node) => !session.gates.specsSeen.includes(node.id)).slice(0, nodesAtOnce)
      return due.length === 0 ? null : gaveSpecs(due.map((node) => node.id))(session, at)
    })
    return due.length === 0 ? null : ({ kind: "deny", text: denialReason(due) } as const)
  })
