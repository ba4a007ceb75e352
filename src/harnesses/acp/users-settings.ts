/** Reading what the user has set for an agent. */
import { Config, Effect, Predicate, Schema } from "effect"
import { Files, Installation } from "../../services/index.ts"

export const variable = (name: string) => Effect.orElseSucceed(Config.nonEmptyString(name), () => null)

/** The folder that a variable names, or else the usual one below the user's home. */
export const folderFrom = (name: string, usual: string) =>
  Effect.zipWith(variable(name), Installation, (named, { userHome }) => named ?? `${userHome}${usual}`)

export type Tree = Readonly<Record<string, unknown>>

export const treeOf = (value: unknown): Tree => (Predicate.isRecord(value) ? value : {})

export const at = (value: unknown, ...path: ReadonlyArray<string>) =>
  path.reduce<unknown>((found, key) => treeOf(found)[key], value)

export const textsAt = (value: unknown, ...path: ReadonlyArray<string>) =>
  [at(value, ...path)].flat().filter(Schema.is(Schema.String))

export const laidOver = (under: Tree, over: Tree): Tree => ({
  ...under,
  ...Object.fromEntries(
    Object.entries(over).map(([key, value]) => [
      key,
      Predicate.isRecord(value) ? laidOver(treeOf(under[key]), value) : value
    ])
  )
})

/** The later files win. One that is missing sets nothing. */
export const settingsIn = (...paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const [files, { parseLenientJson }] = [
      yield* Files,
      yield* Effect.promise(() => import("../../formats/json-text.ts"))
    ]
    const all = yield* Effect.forEach(paths, (path) =>
      Effect.flatMap(files.read(path), (text) => parseLenientJson(path, text ?? ""))
    )
    return all.map(treeOf).reduce(laidOver, {})
  })
