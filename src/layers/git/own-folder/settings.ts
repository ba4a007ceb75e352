/** The git settings of a worktree's own git folder. */
import * as fs from "node:fs"
import { join, resolve } from "node:path"
import { onFile, writeIfChanged } from "../../node/disk.ts"
import { gitDirOf, type Repository } from "../repository.ts"
import { filtersRunIn, lfsStorage, type UserSettings } from "../user-settings.ts"
import type { OwnFolder } from "./places.ts"

export type Setting = readonly [name: string, value: string]

const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`

export const configText = (settings: ReadonlyArray<Setting>) =>
  settings
    .map(([name, value]) => {
      const [, section, subsection, key] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(name) ?? []
      return `[${section}${subsection === undefined ? "" : ` ${quoted(subsection)}`}]\n\t${key} = ${quoted(value)}\n`
    })
    .join("")

const overridesFile = ({ ledgerDir }: OwnFolder) => join(ledgerDir, "config")

/** Git takes these settings only from a repository's own file, never from one that it includes. */
export const formatConfig = (user: UserSettings) => {
  const format = user.values.get("extensions.objectformat")
  return configText([
    ["core.repositoryformatversion", format === undefined ? "0" : "1"],
    ...(format === undefined ? [] : [["extensions.objectformat", format] as const]),
    ["core.bare", "true"]
  ])
}

/**
 * The git folder's `config`, which is written once. The sandbox holds it read-only by mounting over it, and replacing
 * the file would take that mount away from a command that is still running. What may change is in an included file.
 */
export const sealedConfig = ({ root, commonDir }: Repository, folder: OwnFolder, user: UserSettings) => {
  const usersFiles = [
    join(commonDir, "config"),
    ...(user.isOn("extensions.worktreeconfig") ? [join(gitDirOf(root) ?? commonDir, "config.worktree")] : [])
  ]
  return (
    formatConfig(user) +
    configText([
      ...[...usersFiles, overridesFile(folder)].map((path): Setting => ["include.path", path]),
      ...["index.sparse", "core.sparsecheckout", "core.sparsecheckoutcone"].map(
        (name): Setting => [name, String(user.isOn(name))]
      ),
      // Git would record a new branch's upstream here.
      ["branch.autoSetupMerge", "false"]
    ])
  )
}

/**
 * Settings for any repository that a worker commits in. A worker can't reach a signing key or a file monitor, so its
 * commits are signed when they land. Git LFS uses the user's storage unless the sandbox's variables say otherwise: an
 * agent runs `git status` outside its sandbox, where a link that the worker planted could lead those writes anywhere.
 */
export const workerOverrides = (checkout: string, commonDir: string, user: UserSettings): ReadonlyArray<Setting> => [
  ...["commit.gpgSign", "tag.gpgSign", "tag.forceSignAnnotated", "core.fsmonitor"].map(
    (name): Setting => [name, "false"]
  ),
  ["lfs.storage", lfsStorage({ commonDir }, user)],
  ...filtersRunIn(checkout, user)
]

/** A hooks folder in the tree is the branch's own. Where the branch has none, the user's checkout supplies it. */
export const hooksPathFor = (checkout: string, commonDir: string, tree: string, user: UserSettings) => {
  const chosen = user.pathOf("core.hookspath")
  if (chosen === null) return join(commonDir, "hooks")
  return fs.existsSync(resolve(tree, chosen)) ? chosen : resolve(checkout, chosen)
}

/** Hook installers refuse to run while `core.hooksPath` is set, so the hooks are named only once `setup` is over. */
export const writeOverrides = (
  { root, commonDir }: Repository,
  folder: OwnFolder,
  user: UserSettings,
  { nameHooks }: { readonly nameHooks: boolean }
) =>
  onFile(overridesFile(folder), () => {
    const hooks: Setting = ["core.hooksPath", hooksPathFor(root, commonDir, folder.worktree, user)]
    const settings = [...workerOverrides(root, commonDir, user), ...(nameHooks ? [hooks] : [])]
    writeIfChanged(overridesFile(folder), configText(settings))
  })
