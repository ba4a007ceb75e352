/** JSON that people write: read with line numbers, and edited without touching anything around the edit. */
import { Either } from "effect"
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode
} from "jsonc-parser"
import { ConfigInvalid } from "../domain/errors/index.ts"

export type JsonPath = ReadonlyArray<string | number>

export interface JsonText {
  readonly file: string
  readonly text: string
  readonly root: Node
}

const invalid = (file: string, text: string, offset: number, detail: string) =>
  new ConfigInvalid({ file, line: text.slice(0, offset).split("\n").length, detail })

const repeatedKey = (node: Node): Node | undefined => {
  const seen = new Set<unknown>()
  const keys = node.type === "object" ? (node.children ?? []).flatMap((property) => property.children?.[0] ?? []) : []
  return keys.find(({ value }) => seen.size === seen.add(value).size) ?? node.children?.map(repeatedKey).find(Boolean)
}

/** For an agent's own settings, which may have comments and spare commas. */
export const parseLenientJson = (file: string, text: string): Either.Either<unknown, ConfigInvalid> => {
  const errors: Array<ParseError> = []
  const value: unknown = parse(text.replace(/^\ufeff/, " "), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true
  })
  return errors[0] ? Either.left(invalid(file, text, errors[0].offset, "it is not valid JSON")) : Either.right(value)
}

export const parseJson = (file: string, text: string): Either.Either<JsonText, ConfigInvalid> => {
  const errors: Array<ParseError> = []
  // A space in place of the byte order mark keeps every offset.
  const parsed = Either.try(() => {
    const root = parseTree(text.replace(/^\ufeff/, " "), errors, { disallowComments: true })
    return { root, repeated: root && repeatedKey(root) }
  })
  if (Either.isLeft(parsed)) return Either.left(invalid(file, text, 0, "it is nested too deeply"))
  const [{ root, repeated }, [error]] = [parsed.right, errors]
  if (error !== undefined) {
    const spareComma = /[}\]]/.test(text.charAt(error.offset)) && text.slice(0, error.offset).trimEnd().endsWith(",")
    const words = spareComma
      ? "a comma before the closing bracket"
      : printParseErrorCode(error.error)
          .replace(/(?<=.)[A-Z]/g, " $&")
          .toLowerCase()
    return Either.left(invalid(file, text, error.offset, `it is not valid JSON (${words})`))
  }
  if (root?.type !== "object") return Either.left(invalid(file, text, 0, "it must hold a JSON object"))
  if (repeated) return Either.left(invalid(file, text, repeated.offset, `"${repeated.value}" is set twice`))
  return Either.right({ file, text, root })
}

export const nodeAt = ({ root }: JsonText, path: JsonPath) => findNodeAtLocation(root, [...path])

export const valueAt = (json: JsonText, path: JsonPath): unknown => {
  const node = nodeAt(json, path)
  return node && getNodeValue(node)
}

/** An error at the line of `path`, or of as much of it as exists. */
export const invalidAt = (json: JsonText, path: JsonPath, detail: string): ConfigInvalid => {
  const node = nodeAt(json, path)
  return node ? invalid(json.file, json.text, node.offset, detail) : invalidAt(json, path.slice(0, -1), detail)
}

const end = (node: Node) => node.offset + node.length

const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? ""

/** Adds a last member to an object or array, in the file's own indentation and line endings. It only inserts text. */
const insert = ({ text, root }: JsonText, parent: Node, key: string | null, value: unknown) => {
  const last = parent.children?.at(-1)
  const at = last ? end(last) : parent.offset + 1
  const compact = (root.children?.length ?? 0) > 0 && !text.slice(root.offset, end(root)).includes("\n")
  const [eol, unit] = [text.includes("\r\n") ? "\r\n" : "\n", /\n([ \t]+)\S/.exec(text)?.[1] ?? "  "]
  const outer = indentAt(text, parent.offset)
  const member = `${key === null ? "" : `${JSON.stringify(key)}: `}${JSON.stringify(value, null, compact ? "" : unit)}`
  const body = compact ? member : `\n${member}`.replaceAll("\n", eol + outer + unit)
  const closing = compact || last || text.slice(at, end(parent)).includes("\n") ? "" : eol + outer
  return text.slice(0, at) + (last ? "," : "") + body + closing + text.slice(at)
}

/** Adds `value` under `path`, which doesn't exist yet, making the objects on the way. */
export const setMissing = (
  json: JsonText,
  path: ReadonlyArray<string>,
  value: unknown
): Either.Either<string, ConfigInvalid> => {
  const [above, key] = [path.slice(0, -1), path.at(-1) ?? ""]
  const parent = nodeAt(json, above)
  if (parent === undefined) return setMissing(json, above, { [key]: value })
  if (parent.type === "object") return Either.right(insert(json, parent, key, value))
  return Either.left(invalidAt(json, above, `"${above.join(".")}" must be an object`))
}

export const appendTo = (json: JsonText, path: ReadonlyArray<string>, value: unknown) => {
  const list = nodeAt(json, path)
  if (list === undefined) return setMissing(json, path, [value])
  if (list.type === "array") return Either.right(insert(json, list, null, value))
  return Either.left(invalidAt(json, path, `"${path.join(".")}" must be a list`))
}

/** Removes a member with its comma, and with it any container that this leaves empty, short of the root. */
export const removeAt = (json: JsonText, path: JsonPath): string => {
  const { text } = json
  const value = nodeAt(json, path)
  const node = value?.parent?.type === "property" ? value.parent : value
  const siblings = node?.parent?.children ?? []
  if (node?.parent === undefined) return text
  const [before, after] = [siblings[siblings.indexOf(node) - 1], siblings[siblings.indexOf(node) + 1]]
  if (before) return text.slice(0, end(before)) + text.slice(end(node))
  if (after) return text.slice(0, node.offset) + text.slice(after.offset)
  return path.length > 1
    ? removeAt(json, path.slice(0, -1))
    : text.slice(0, node.parent.offset + 1) + text.slice(end(node.parent) - 1)
}

/** Applies JSON edits one after another, as each moves the offsets of the rest. */
export const editJson = (
  path: string,
  text: string | null,
  steps: ReadonlyArray<(json: JsonText) => Either.Either<string, ConfigInvalid>>
) =>
  steps.reduce<Either.Either<string, ConfigInvalid>>(
    (result, step) =>
      result.pipe(
        Either.flatMap((latest) => parseJson(path, latest)),
        Either.flatMap(step)
      ),
    Either.right(text?.trim() ? text : "{}\n")
  )

export const unlessEmptyObject = (text: string) => (/^\s*\{\s*\}\s*$/.test(text) ? null : text)
