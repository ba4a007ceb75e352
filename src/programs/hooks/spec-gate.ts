import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { shortId } from "../../domain/naming.ts"
import { denialReason } from "../../domain/spec-text.ts"
import { isSpecPath, nodeIdOf } from "../../domain/specs.ts"
import { runFolder } from "../../domain/state-paths.ts"
import { amend } from "../../domain/transition.ts"
import { cleanText, splitFrontmatter } from "../../formats/spec-markdown.ts"
import { Files, Project, SessionStore } from "../../services/index.ts"
import { change } from "../record.ts"
import { loadParser, ownership, pathsInTree } from "../specs/load.ts"
import type { Gate } from "./gates.ts"

const Texts = Schema.Array(Schema.String)

/** A list of lists of texts, by a key. Losing one of these files costs only time, or one repeated denial. */
const decodeTable = jsonDecoder(
  Schema.Struct({ version: Schema.Literal(1), rows: Schema.Array(Schema.Tuple(Schema.String, Texts)) })
)

const tableFile = (sessionId: string, name: string) =>
  Effect.gen(function* () {
    const files = yield* Files
    const path = `${runFolder((yield* Project).stateDir, sessionId)}/${name}.json`
    const text = yield* Effect.orElseSucceed(files.read(path), () => null)
    const rows = new Map(Either.getOrNull(decodeTable(text ?? ""))?.rows)
    return { rows, save: (next: typeof rows) => files.write(path, JSON.stringify({ version: 1, rows: [...next] })) }
  })

/** The nodes of a session's tree. Parsing YAML is most of the cost, so its result is kept by the text that gave it. */
const nodesOf = (sessionId: string, tree: string) =>
  Effect.gen(function* () {
    const nodes = (yield* (yield* Files).specs(tree))
      .filter(({ path }) => isSpecPath(path))
      .map(({ path, text }) => ({ id: nodeIdOf(path), path, text: cleanText(text) }))
    const heads = nodes.map(({ text }) => splitFrontmatter(text).yaml)
    const cache = yield* tableFile(sessionId, "spec-patterns")
    let { rows } = cache
    if (heads.some((yaml) => !rows.has(yaml))) {
      const parse = yield* loadParser
      rows = new Map(heads.map((yaml) => [yaml, rows.get(yaml) ?? parse(yaml).code.map(({ pattern }) => pattern)]))
      yield* Effect.ignore(cache.save(rows))
    }
    return nodes.map((node, index) => ({
      ...node,
      code: (rows.get(heads[index] ?? "") ?? []).map((pattern) => ({ pattern }))
    }))
  })

/** More would leave no room for any one's text. The rest are given when the edit is made again. */
const nodesAtOnce = 20
const denialsKept = 50

/** Denies the first edit of each node's files, with that node's spec as the reason. */
export const specGate: Gate = ({ id, worktree }, { tool, cwd }) =>
  Effect.gen(function* () {
    if (tool === null || tool.edits.length === 0) return null
    const paths = (yield* Effect.forEach(new Set(tool.edits), (edit) => pathsInTree(worktree, cwd, edit))).flat()
    const nodes = paths.length === 0 ? [] : yield* nodesOf(id, worktree)
    const governing = nodes.length === 0 ? [] : [...new Set(paths.flatMap(yield* ownership(nodes)))]
    if (governing.length === 0) return null

    const store = yield* SessionStore
    yield* store.lock(`spec-gate-${shortId(id)}`, "10 seconds")
    const { specsSeen } = yield* store.read(id)
    const { rows: denials, save } = yield* tableFile(id, "spec-denials")
    // A second hook for the same call repeats the first one's answer. It does so once, as a model may reuse call ids.
    const call = JSON.stringify([tool.callId, paths[0]])
    const repeated = denials.get(call)
    const due = governing
      .filter((node) => (repeated === undefined ? !specsSeen.includes(node.id) : repeated.includes(node.id)))
      .slice(0, nodesAtOnce)
    if (due.length === 0) return null

    const ids = due.map((node) => node.id)
    if (!denials.delete(call) && tool.callId !== null) denials.set(call, ids)
    yield* save(new Map([...denials].slice(-denialsKept)))
    if (repeated === undefined) yield* change(id, amend({ specsSeen: [...new Set([...specsSeen, ...ids])] }))
    return { kind: "deny", text: denialReason(due) } as const
  }).pipe(Effect.scoped)
