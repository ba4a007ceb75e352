/** Claude Code's own folder, which holds the user's settings and the saved conversations. */
import { Config, Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import type { Launcher } from "../../domain/record/launcher.ts"
import type { Session } from "../../domain/record/session.ts"
import { Files, Installation, ProcessProbe } from "../../services/index.ts"
import { settingsFolder } from "./hooks.ts"

export const homeVariable = "CLAUDE_CONFIG_DIR"

export const usualHome = Effect.map(Installation, ({ userHome }) => `${userHome}/${settingsFolder}`)

/** A launch pins the folder as `home`, so that a later command finds the conversation from any shell. */
export const homeOf = ({ settings }: Launcher) =>
  settings.home === undefined
    ? Effect.orElse(Config.nonEmptyString(homeVariable), () => usualHome)
    : Effect.succeed(settings.home)

/** Where Claude Code keeps the conversations that it has in a folder, unless that folder's path is long. */
export const conversationsIn = (home: string, cwd: string) => `${home}/projects/${cwd.replace(/[^a-zA-Z0-9]/g, "-")}`

/** The conversation's file, or null if there is none. Its folder is named after the working folder, unless that is long. */
export const transcriptOf = ({ launcher, cwd, agent: { nativeId } }: Session) =>
  Effect.gen(function* () {
    if (nativeId === null) return null
    const [files, home] = yield* Effect.all([Files, homeOf(launcher)])
    const within = (folder: string) => `${home}/projects/${folder}/${nativeId}.jsonl`
    const usual = `${conversationsIn(home, cwd)}/${nativeId}.jsonl`
    if (yield* files.exists(usual)) return usual
    return (yield* Effect.filter((yield* files.list(`${home}/projects`)).map(within), files.exists))[0] ?? null
  })

/** The file that each running Claude Code keeps about itself. A killed one leaves its file behind. */
export const Presence = Schema.Struct({
  pid: Schema.Number,
  sessionId: Schema.String,
  /** The process's start time, which on Linux is in the form that spex uses too. */
  procStart: Schema.optional(Schema.String),
  status: Schema.optional(Schema.String),
  statusUpdatedAt: Schema.optional(Schema.Number)
})
const decodePresence = jsonDecoder(Presence)

/** The Claude Code processes that have this conversation open, whoever started them. */
export const holdersOf = ({ launcher, agent: { nativeId } }: Session) =>
  Effect.gen(function* () {
    const [files, probe, home] = yield* Effect.all([Files, ProcessProbe, homeOf(launcher)])
    const names = (yield* files.list(`${home}/sessions`)).filter((name) => name.endsWith(".json"))
    const texts = yield* Effect.forEach(names, (name) => files.read(`${home}/sessions/${name}`))
    const presences = texts.flatMap((text) => Either.getOrNull(decodePresence(text ?? "")) ?? [])
    return yield* Effect.filter(
      presences.filter(({ sessionId }) => sessionId === nativeId),
      ({ pid, procStart }) =>
        Effect.match(probe.inspect(pid), {
          // A process that can't be proven dead may still write the conversation.
          onFailure: () => true,
          onSuccess: (info) => info !== null && (process.platform !== "linux" || info.identity.start === procStart)
        })
    )
  })
