/** What spex puts into a user's file, as a pair of pure functions over its text. Null is a file that doesn't exist. */
import { Either } from "effect"
import { ConfigInvalid } from "../../domain/errors/index.ts"
import { hookCommand } from "../../domain/hook-command.ts"
import {
  appendTo,
  editJson,
  type JsonPath,
  type JsonText,
  nodeAt,
  removeAt,
  unlessEmptyObject,
  valueAt
} from "../../formats/json-text.ts"
import type { Surface } from "../../services/index.ts"

export interface Edit {
  readonly path: string
  readonly reason: string
  readonly add: (text: string | null) => Either.Either<string, ConfigInvalid>
  readonly remove: (text: string) => Either.Either<string | null, ConfigInvalid>
}

const indexes = (json: JsonText, path: JsonPath) => [...(nodeAt(json, path)?.children ?? []).keys()]

export const hooksEdit = (path: string, { id, hooks }: Pick<Surface, "id" | "hooks">): Edit => {
  const find = (json: JsonText, { event }: Surface["hooks"][number]) =>
    indexes(json, ["hooks", event])
      .flatMap((group) =>
        indexes(json, ["hooks", event, group, "hooks"]).map((hook) => ["hooks", event, group, "hooks", hook])
      )
      .find((at) => valueAt(json, [...at, "command"]) === hookCommand(id, event))
  return {
    path,
    reason: "runs spex's hooks",
    // spex's hooks go last: an agent may trust a hook by its position, so the user's hooks must not move.
    add: (text) =>
      editJson(
        path,
        // An agent may load no hook at all from a file that starts with a byte order mark.
        text?.replace(/^\ufeff/, "") ?? null,
        hooks.map((binding) => (json) => {
          const hook = { type: "command", command: hookCommand(id, binding.event), ...binding.hook }
          const group = { ...binding.group, hooks: [hook] }
          return find(json, binding) ? Either.right(json.text) : appendTo(json, ["hooks", binding.event], group)
        })
      ),
    remove: (text) =>
      editJson(
        path,
        text,
        hooks.map((binding) => (json) => {
          const at = find(json, binding)
          if (at === undefined) return Either.right(json.text)
          return Either.right(removeAt(json, indexes(json, at.slice(0, -1)).length === 1 ? at.slice(0, 3) : at))
        })
      ).pipe(Either.map(unlessEmptyObject))
  }
}

/** A marked run of lines in a text file. */
export const blockEdit = (
  path: string,
  reason: string,
  [begin, end]: readonly [string, string],
  body: string
): Edit => {
  const split = (text: string) => {
    const [from, to] = [text.indexOf(begin), text.indexOf(end)]
    if (from < 0 && to < 0) return Either.right(null)
    if (from >= 0 && to > from) return Either.right([text.slice(0, from), text.slice(to + end.length)] as const)
    const line = text.slice(0, Math.max(from, to)).split("\n").length
    return Either.left(
      new ConfigInvalid({ file: path, line, detail: `it needs "${begin}" and then "${end}", or neither` })
    )
  }
  return {
    path,
    reason,
    add: (found) => {
      const text = found ?? ""
      const eol = text.includes("\r\n") ? "\r\n" : "\n"
      const block = [begin, ...body.split("\n"), end].join(eol)
      const gap = text === "" ? "" : text.endsWith("\n") ? eol : eol + eol
      return Either.map(split(text), (parts) => (parts ? parts[0] + block + parts[1] : text + gap + block + eol))
    },
    remove: (text) =>
      Either.map(split(text), (parts) =>
        parts === null ? text : parts[0].replace(/(?<=\n)\r?\n$/, "") + parts[1].replace(/^\r?\n/, "") || null
      )
  }
}

/** A file that is wholly spex's. One that the user has changed, or had first, is theirs. */
export const ownFile = (path: string, reason: string, content: string): Edit => ({
  path,
  reason,
  add: (text) => Either.right(text ?? content),
  remove: (text) => Either.right(text.replaceAll("\r\n", "\n") === content ? null : text)
})
