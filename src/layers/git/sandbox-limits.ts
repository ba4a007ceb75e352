/** What git does in the user's checkout, and can't do for a worker in a sandbox with no way to the forge and no keys. */

import * as fs from "node:fs"
import { dirname, join, resolve } from "node:path"
import { Effect } from "effect"
import { realPath } from "../files.ts"
import { listFolder, onFile, readUntrusted } from "../node/disk.ts"
import { author, git } from "./command.ts"
import { draftObjects } from "./nested.ts"
import { usersPreCommitList } from "./own-folder/tool-state.ts"
import type { Repository } from "./repository.ts"
import { isPartialClone, settingsIn } from "./user-settings.ts"

const findsMainCheckout = /git worktree list|dirname[^\n]*--git-common-dir|--git-common-dir\W{0,3}\/\.\./

export const sandboxLimits = (repository: Repository) =>
  Effect.flatMap(settingsIn(repository.root), (user) =>
    onFile(repository.root, () => {
      const { root } = repository
      const textOf = (name: string) => readUntrusted(join(root, name), 2 ** 20) ?? ""
      const hooks = user.pathOf("core.hookspath")
      const hooksFolder = resolve(root, hooks ?? join(repository.commonDir, "hooks"))
      // husky keeps the hooks themselves one folder up.
      const seeksCheckout = [hooksFolder, ...(hooksFolder.endsWith("/_") ? [dirname(hooksFolder)] : [])].flatMap(
        (folder) =>
          listFolder(folder).filter(
            (name) =>
              !/\.sample$|^post-checkout$/.test(name) &&
              findsMainCheckout.test(readUntrusted(realPath(join(folder, name)), 2 ** 16) ?? "")
          )
      )
      const limits = [
        seeksCheckout.length > 0 && {
          detail: `Your ${seeksCheckout.join(" and ")} hook asks git for the main checkout, and in a session gets the session's git folder.`,
          remedy: "Have it use $SPEX_MAIN_CHECKOUT where that is set."
        },
        isPartialClone(user) && {
          detail: "This is a partial clone, and a sandboxed worker can't download the old files that it lacks.",
          remedy: 'Run "git fetch --refetch --no-filter" if workers need history, as blame does.'
        },
        /\bfilter=lfs\b/.test(textOf(".gitattributes")) &&
          !user.values.has("filter.lfs.clean") &&
          !user.values.has("filter.lfs.process") && {
            detail:
              "This repository uses Git LFS, which git is not set up for, so a worker would commit large files whole.",
            remedy: 'Run "git lfs install".'
          },
        hooks !== null &&
          hooks !== "/dev/null" &&
          !fs.existsSync(resolve(root, hooks)) && {
            detail: `core.hooksPath names ${hooks}, which your checkout lacks, so no git hook runs unless "setup" makes it.`,
            remedy: "Install the repository's hooks in your checkout."
          },
        /^[\s-]*repo:\s*["']?(?!local\b|meta\b)\w/m.test(textOf(".pre-commit-config.yaml")) &&
          !fs.existsSync(usersPreCommitList()) && {
            detail: "pre-commit has not downloaded this repository's hooks, and a sandboxed worker can't.",
            remedy: 'Run "pre-commit install-hooks".'
          },
        user.isOn("commit.gpgsign") &&
          textOf(".gitmodules") !== "" && {
            detail: "A worker's commits are signed as they land, but not those that it makes inside a submodule.",
            remedy: "Sign those yourself before you push them."
          }
      ]
      return limits.filter((limit) => limit !== false)
    })
  )

/** Signs a throwaway commit, and fails if git can't. False if the user signs no commits. */
export const trySigning = (repository: Repository) =>
  Effect.gen(function* () {
    const { root } = repository
    if (!(yield* settingsIn(root)).isOn("commit.gpgsign")) return false
    const { env } = yield* draftObjects(repository, [])
    const { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL } = author
    yield* git(root, ["commit-tree", "-S", "-m", "Probe", "HEAD^{tree}"], {
      env: { ...env, GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL }
    })
    return true
  }).pipe(Effect.scoped)
