/** The user's `config.json`, as pure functions over its text. z-code silently ignores all of a file with one fault. */
import { Either, Schema } from "effect"
import { firstIssue } from "../../domain/decode.ts"
import { ConfigInvalid, HooksWouldNotRun } from "../../domain/errors/index.ts"
import {
  appendTo,
  editJson,
  invalidAt,
  type JsonText,
  parseJson,
  removeAt,
  setMissing,
  unlessEmptyObject,
  valueAt
} from "../../formats/json-text.ts"
import { bindings } from "./hooks.ts"

const optional = Schema.optional
const Flag = Schema.Boolean
const Words = Schema.NonEmptyString
const Positive = Schema.Positive

const closed = { parseOptions: { onExcessProperty: "error" } } as const
const open = { parseOptions: { onExcessProperty: "ignore" } } as const

const Hook = Schema.Struct({
  type: Schema.Literal("command", "process"),
  command: Words,
  args: optional(Schema.Array(Schema.String)),
  enabled: optional(Flag),
  timeoutMs: optional(Positive),
  onError: optional(Schema.Literal("allow", "deny"))
}).annotations(open)

const Groups = Schema.Array(Schema.Struct({ matcher: optional(Schema.String), hooks: Schema.NonEmptyArray(Hook) }))

const decode = Schema.decodeUnknownEither(
  Schema.Struct({
    hooks: optional(
      Schema.Struct({
        enabled: optional(Flag),
        timeoutMs: optional(Positive),
        maxOutputBytes: optional(Positive),
        // spex binds every event that z-code has.
        events: optional(Schema.Struct(Object.fromEntries(bindings.map(({ event }) => [event, optional(Groups)]))))
      }).annotations(closed)
    ),
    plugins: optional(
      Schema.Struct({
        enabled: optional(Flag),
        dirs: optional(Schema.Array(Words)),
        enabledPlugins: optional(Schema.Record({ key: Schema.String, value: Flag }))
      })
    )
  })
)

export interface Plugin {
  readonly name: string
  readonly folder: string
}

const ignored = "so z-code ignores the whole file"

const settingsOf = (json: JsonText) =>
  json.text.startsWith("\ufeff")
    ? Either.left(new ConfigInvalid({ file: json.file, line: 1, detail: `it has a byte order mark, ${ignored}` }))
    : Either.mapLeft(decode(JSON.parse(json.text)), (error) => {
        const { path, detail } = firstIssue(error)
        return invalidAt(json, path, `${detail}, ${ignored}`)
      })

/** What the file lacks, or why no edit of spex's would make the plugin run. */
export const inspect = (file: string, text: string | null, { name, folder }: Plugin) =>
  Either.gen(function* () {
    const { hooks, plugins } = yield* Either.flatMap(parseJson(file, text?.trim() ? text : "{}"), settingsOf)
    const off = (key: string) => Either.left(new HooksWouldNotRun({ detail: `${file} sets ${key} to false` }))
    if (plugins?.enabled === false) yield* off("plugins.enabled")
    if (plugins?.enabledPlugins?.[`${name}@inline`] === false) yield* off(`plugins.enabledPlugins["${name}@inline"]`)
    return {
      listed: plugins?.dirs?.includes(folder) === true,
      // Any plugin hook starts z-code's hook runner, and then only an explicit false keeps the user's own hooks off.
      wouldWakeHooks: hooks?.events !== undefined && hooks.enabled === undefined
    }
  })

/** One edit, kept in place of a copy of the file, which may hold credentials. */
const Splice = Schema.Struct({ at: Schema.Number, added: Schema.String, dropped: Schema.String })

/** How spex changed the file, so that it can be given back to the byte. */
export const Undo = Schema.Struct({
  version: Schema.Literal(1),
  created: Flag,
  heldHooks: Flag,
  splices: Schema.Array(Splice)
})
export type Undo = typeof Undo.Type

const spliceOf = (before: string, after: string): typeof Splice.Type => {
  let [at, kept] = [0, 0]
  while (at < before.length && before[at] === after[at]) at++
  while (at + kept < before.length && before.at(-1 - kept) === after.at(-1 - kept)) kept++
  return { at, added: after.slice(at, after.length - kept), dropped: before.slice(at, before.length - kept) }
}

/** Null when nothing needs changing. `earlier` is the undo from the last time. */
export const withPlugin = (file: string, found: string | null, plugin: Plugin, earlier: Undo | null) =>
  Either.gen(function* () {
    const { listed, wouldWakeHooks } = yield* inspect(file, found, plugin)
    const edits = [
      ...(listed ? [] : [(json: JsonText) => appendTo(json, ["plugins", "dirs"], plugin.folder)]),
      ...(wouldWakeHooks ? [(json: JsonText) => setMissing(json, ["hooks", "enabled"], false)] : [])
    ]
    if (edits.length === 0) return null
    let text = found ?? ""
    const splices = [...((listed && earlier?.splices) || [])]
    for (const edit of edits) {
      const next = yield* editJson(file, text, [edit])
      splices.push(spliceOf(text, next))
      text = next
    }
    const created = listed ? earlier?.created === true : found === null
    const undo: Undo = { version: 1, created, heldHooks: wouldWakeHooks || earlier?.heldHooks === true, splices }
    return { text, undo, wouldWakeHooks }
  })

/** Takes spex's edits back out of the text. Null if the user's later edits have moved any of them. */
const unsplice = (text: string, { splices }: Undo) =>
  splices.reduceRight<string | null>(
    (latest, { at, added, dropped }) =>
      latest?.startsWith(added, at) ? latest.slice(0, at) + dropped + latest.slice(at + added.length) : null,
    text
  )

/** Null when spex made the file and nothing else is in it. */
export const withoutPlugin = (file: string, text: string, folder: string, undo: Undo | null) => {
  const original = undo && unsplice(text, undo)
  const restored =
    original !== null && (original.trim() === "" || Either.isRight(parseJson(file, original)))
      ? Either.right(original)
      : editJson(file, text, [
          (json) => {
            const index = [valueAt(json, ["plugins", "dirs"])].flat().indexOf(folder)
            return Either.right(index < 0 ? json.text : removeAt(json, ["plugins", "dirs", index]))
          },
          (json) => {
            const held = undo?.heldHooks && valueAt(json, ["hooks", "enabled"]) === false
            return Either.right(held ? removeAt(json, ["hooks", "enabled"]) : json.text)
          }
        ])
  return Either.map(restored, (left) => (undo?.created ? unlessEmptyObject(left) || null : left))
}
