import { Effect } from "effect"
import { HooksWouldNotRun } from "../../domain/errors/index.ts"
import { Files, logFailure, Project, Reporter, type UserChange } from "../../services/index.ts"
import { hooksFile, isOurs, requireOurHooks } from "./hooks.ts"
import { privateServer } from "./private-server.ts"
import { projectHooks, selfStartedLimit } from "./thread-hooks.ts"

/** This file exists if spex, not the user, marked the project trusted. */
const ownTrustFile = (stateDir: string) => `${stateDir}/codex-project-trust`

/** A session's thread is given its trust of the hooks, so only a Codex that the user starts needs it in the file. */
export const readOnlyLimit = (file: string) => ({
  detail: `${file} is read-only, so spex can't record its hooks as trusted. Sessions are governed, but a Codex that you start yourself is not.`,
  remedy: 'To govern it too, make that file writable and run "spex init".'
})

/** Codex computes the hashes and edits its own TOML, which keeps the user's comments. */
export const trust = Effect.fn("trust")(function* (command: ReadonlyArray<string>) {
  const { root, stateDir } = yield* Project
  const files = yield* Files
  const codex = yield* privateServer(command)
  const changes: Array<UserChange> = []

  const level = (yield* codex.readConfig("/")).projectTrust[root] ?? null
  if (level !== null && level !== "trusted") {
    return yield* new HooksWouldNotRun({ detail: `your Codex configuration marks ${root} as ${level}` })
  }
  const readOnly = yield* codex.readOnlyConfig
  if (level === null && readOnly !== null) {
    const entry = `[projects.${JSON.stringify(root)}] with trust_level = "trusted"`
    return yield* new HooksWouldNotRun({
      detail: `${readOnly} is read-only, and doesn't trust this project. Add ${entry} to it`
    })
  }
  if (level === null) {
    yield* files.write(ownTrustFile(stateDir), "")
    const path = yield* codex.writeConfig([[["projects", root, "trust_level"], "trusted"]])
    yield* Effect.addFinalizer((exit) =>
      exit._tag === "Success"
        ? Effect.void
        : codex.writeConfig([[["projects", root], null]]).pipe(logFailure("Taking back Codex's trust"))
    )
    changes.push({ path, reason: "trusts this project" })
  }

  const untrusted = (yield* requireOurHooks(yield* projectHooks(codex, command))).filter(({ trusted }) => !trusted)
  if (untrusted.length > 0 && readOnly === null) {
    const edits = untrusted.map(({ key, hash }) => [["hooks", "state", key, "trusted_hash"], hash] as const)
    changes.push({ path: yield* codex.writeConfig(edits), reason: "trusts spex's own hooks, by hash" })
  }
  const limit = untrusted.length > 0 && readOnly !== null ? readOnlyLimit(readOnly) : yield* selfStartedLimit(codex)
  if (limit !== null) yield* (yield* Reporter).notice(`${limit.detail} ${limit.remedy}`)
  return changes
}, Effect.scoped)

/** Codex leaves a table's heading behind when its last key goes, so a table that holds only ours goes whole. */
export const distrust = Effect.fn("distrust")(function* (command: ReadonlyArray<string>) {
  const { root, stateDir } = yield* Project
  const codex = yield* privateServer(command)
  const { hookKeys } = yield* codex.readConfig("/")
  const { hooks } = yield* codex.listHooks(root)
  const inOurFile = (key: string) => key.startsWith(`${root}/${hooksFile}:`)
  const theirs = hooks.filter((hook) => inOurFile(hook.key) && !isOurs(hook)).map(({ key }) => key)
  const paths = [
    ...hookKeys.filter((key) => inOurFile(key) && !theirs.includes(key)).map((key) => ["hooks", "state", key]),
    ...((yield* (yield* Files).exists(ownTrustFile(stateDir))) ? [["projects", root]] : [])
  ]
  if (paths.length === 0) return []
  const readOnly = yield* codex.readOnlyConfig
  if (readOnly !== null) {
    yield* (yield* Reporter).notice(`${readOnly} is read-only, so spex's trust entries for this project stay in it.`)
    return []
  }
  const path = yield* codex.writeConfig(paths.map((keys) => [keys, null] as const))
  return [{ path, reason: "no longer holds spex's trust entries for this project" }]
}, Effect.scoped)
