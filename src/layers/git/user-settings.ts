/** The user's git settings that decide how git has to be run on a worker's tree. */
import { homedir } from "node:os"
import { resolve } from "node:path"
import { Effect } from "effect"
import { shellWord } from "../../domain/naming.ts"
import { fields, gitLine } from "./command.ts"
import type { Repository } from "./repository.ts"

const wanted =
  "^(filter\\.|extensions\\.|lfs\\.storage|commit\\.gpgsign|index\\.sparse|core\\.(hookspath|sparsecheckout)|remote\\..*\\.promisor)"

/** The git settings in one of the user's checkouts. Git gives each name in lower case. */
export const settingsIn = (checkout: string) =>
  Effect.map(gitLine(checkout, ["config", "-z", "--get-regexp", wanted], { ownHooks: true }), (out) => {
    const values = new Map(
      fields(out ?? "").map((entry) => {
        const [, name = "", value = "true"] = /^([^\n]*)(?:\n(.*))?$/s.exec(entry) ?? []
        return [name, value]
      })
    )
    const isOn = (name: string) => !/^(false|no|off|0|)$/i.test(values.get(name) ?? "")
    return { values, isOn, pathOf: (name: string) => values.get(name)?.replace(/^~(?=\/|$)/, homedir()) || null }
  })

export type UserSettings = Effect.Effect.Success<ReturnType<typeof settingsIn>>

/** The commands of the user's filters, merge drivers and diff drivers, which git runs with their rights. */
export const helperCommandsIn = (checkout: string) =>
  gitLine(checkout, [
    "config",
    "-z",
    "--get-regexp",
    "^(filter|merge|diff)\\..*\\.(clean|smudge|process|driver|textconv|command)$"
  ]).pipe(Effect.map((out) => fields(out ?? "").map((entry) => entry.slice(entry.indexOf("\n") + 1))))

export const lfsStorage = ({ commonDir }: Pick<Repository, "commonDir">, settings: UserSettings) =>
  resolve(commonDir, settings.pathOf("lfs.storage") ?? "lfs")

export const isPartialClone = ({ values, isOn }: UserSettings) =>
  values.has("extensions.partialclone") || [...values.keys()].some((name) => name.endsWith(".promisor") && isOn(name))

const leaveWorkersTree =
  "unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES"

/**
 * The user's filters, changed to run in the user's own checkout. A filter's command may name a script in the tree or in
 * the git folder, and a worker can rewrite its copies of those. Git LFS names neither, and looks at the file itself.
 */
export const filtersRunIn = (checkout: string, { values }: UserSettings) =>
  [...values].flatMap(([name, command]): ReadonlyArray<readonly [string, string]> => {
    if (!name.startsWith("filter.")) return []
    if (!/\.(clean|smudge|process)$/.test(name) || /^(git[- ]lfs .*)?$/.test(command)) return [[name, command]]
    // Git replaces %f and %% in a clean or smudge command.
    const folder = name.endsWith(".process") ? shellWord(checkout) : shellWord(checkout).replaceAll("%", "%%")
    return [[name, `cd ${folder} || exit; ${leaveWorkersTree}; ${command}`]]
  })
