/**
 * The user's own settings for Claude Code. Claude Code finds most by itself, but a worktree lacks the files that git
 * doesn't track.
 */
import { Effect, Either, Predicate } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { ConfigInvalid } from "../../domain/errors/index.ts"
import type { Session } from "../../domain/record/session.ts"
import { atMost } from "../../domain/shared-limits.ts"
import { Files, Git, Project } from "../../services/index.ts"
import { homeOf } from "./home.ts"
import { settingsFolder } from "./hooks.ts"
import { Fields } from "./protocol.ts"

export type Settings = typeof Fields.Type

const overlay = (under: unknown, over: unknown): unknown => {
  if (Array.isArray(under) && Array.isArray(over)) {
    return [...new Map([...under, ...over].map((item) => [JSON.stringify(item), item])).values()]
  }
  return Predicate.isRecord(under) && Predicate.isRecord(over) ? merged(under, over) : (over ?? under)
}

/** As Claude Code joins its files: lists add up, and otherwise the later value wins. */
export const merged = (...layers: ReadonlyArray<Settings>): Settings =>
  layers.reduce((under, over) => {
    const names = [under, over].flatMap(Object.keys)
    return Object.fromEntries(names.map((name) => [name, overlay(under[name], over[name])]))
  }, {})

export const valueIn = (settings: Settings, ...path: ReadonlyArray<string>) =>
  path.reduce<unknown>((at, name) => (Predicate.isRecord(at) ? at[name] : undefined), settings)

export const readSettings = (file: string) =>
  Effect.gen(function* () {
    const text = (yield* (yield* Files).read(file))?.trim() || "{}"
    return yield* Either.mapLeft(jsonDecoder(Fields)(text), (detail) => new ConfigInvalid({ file, line: null, detail }))
  })

/** A private hook's script lies beside its settings, in the main checkout. */
export const hookInMainCheckout = (command: string) =>
  command.replace(/CLAUDE_PROJECT_DIR(?=\}?"?\/\.claude\/)/g, "SPEX_MAIN_CHECKOUT")

/**
 * Claude Code resolves a project's paths from the folder of its settings file, and spex passes these settings from
 * another folder.
 */
const relocated = (value: unknown, worktree: string, place: string): unknown => {
  if (Array.isArray(value)) return value.map((item) => relocated(item, worktree, place))
  if (Predicate.isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, relocated(item, worktree, `${place}/${name}`)])
    )
  }
  if (typeof value !== "string") return value
  if (place.startsWith("/permissions/"))
    return value.replace(/^\w+\((?=\/(?!\/))/, (rule) =>
      /^(Read|Edit|Write)\(/.test(rule) ? `${rule}/${worktree}` : rule
    )
  if (/^\/sandbox\/filesystem\/\w+(\/path)?$/.test(place))
    return /^[/~]/.test(value) ? value : `${worktree}/${value.replace(/^\.(\/|$)/, "")}`
  return place.startsWith("/hooks/") ? hookInMainCheckout(value) : value
}

/** `carried` has to be passed to Claude Code. `all` is everything that the user has set, for reading. */
export const userSettings = ({ launcher, worktree }: Session) =>
  Effect.gen(function* () {
    const [git, { root }, home] = yield* Effect.all([Git, Project, homeOf(launcher)])
    const inProject = yield* Effect.forEach(["settings.json", "settings.local.json"], (name) =>
      Effect.gen(function* () {
        const path = `${settingsFolder}/${name}`
        const settings = yield* readSettings(`${root}/${path}`)
        return { settings, isOwn: Object.keys(settings).length > 0 && !(yield* git.isTracked(path)) }
      })
    )
    const carried = relocated(
      merged(...inProject.flatMap(({ settings, isOwn }) => (isOwn ? [settings] : []))),
      worktree,
      ""
    )
    return {
      carried: Predicate.isRecord(carried) ? carried : {},
      all: merged(yield* readSettings(`${home}/settings.json`), ...inProject.map(({ settings }) => settings))
    }
  })

const usualMode = "acceptEdits"

/**
 * The launcher's mode, or else the user's own where that is tighter than the usual one. A looser mode would let a
 * command leave the sandbox with no person asked, so only a launcher can choose it.
 */
export const modeFor = (pinned: string | undefined, own: Settings) => {
  if (pinned !== undefined && pinned !== atMost(usualMode)) return pinned
  const mode = valueIn(own, "permissions", "defaultMode")
  return mode === "default" ? "manual" : mode === "manual" || mode === "plan" || mode === "dontAsk" ? mode : usualMode
}
