import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect } from "effect"
import { GitFailed, UnknownBase, UnsupportedRepository } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import { keptFolder, preparedMark } from "../../domain/state-paths.ts"
import { type Checkout, Git, type GitError, Installation, Project, SessionStore } from "../../services/index.ts"
import { removeEmptyFolders } from "../files.ts"
import { live } from "../live.ts"
import { makePrivateFolder, nonce, onFile } from "../node/disk.ts"
import { entryAt, unlockFolder, unlockTrees } from "../node/tree.ts"
import { commitOf, fields, git, gitLine } from "./command.ts"
import { checkedOutIn } from "./commits.ts"
import { headsOf, stillLanded } from "./heads.ts"
import { ignoredWork, keepIgnoredWork, noteInstalledFiles } from "./ignored.ts"
import { accessTo } from "./own-folder/access.ts"
import { collect, fetchIfWhole, isCollected } from "./own-folder/collect.ts"
import { adoptInstalledHooks } from "./own-folder/hooks.ts"
import { migrate, needsMigration } from "./own-folder/migrate.ts"
import { gitDirsFolder, ledgersFolder, ownFolderOf, placesFor } from "./own-folder/places.ts"
import { refresh } from "./own-folder/refresh.ts"
import { rescue } from "./rescue.ts"
import { sandboxLimits, trySigning } from "./sandbox-limits.ts"
import { offline } from "./shadow.ts"
import { workOf } from "./work.ts"
import { addWorktree, isBeingRemoved, removeWorktree, requireOurs } from "./worktree.ts"

const branchOf = (ref: string | null) => (ref?.startsWith("refs/heads/") ? ref.slice("refs/heads/".length) : null)

/** The tree may be a worker's, where a missing object could otherwise start a fetch that the worker configured. */
const position = (tree: string) =>
  Effect.all(
    {
      branch: Effect.map(gitLine(tree, ["symbolic-ref", "--quiet", "HEAD"]), branchOf),
      commit: commitOf(tree, "HEAD", { env: offline })
    },
    { concurrency: 2 }
  )

export const GitLive = live(
  Git,
  Effect.map(Effect.all([Project, Installation, SessionStore]), ([project, { home }, store]) => {
    const unsupported = (problem: string) => new UnsupportedRepository({ path: project.root, problem })

    /** Hooks and readers hold no ticket, so whatever moves a session's branch or changes its git folder takes this lock. */
    const exclusively = <A, E>({ id }: Checkout, change: Effect.Effect<A, E>) =>
      store.lock(`git-${shortId(id)}`, "10 minutes").pipe(
        Effect.mapError((cause) => new GitFailed({ command: "fetch", detail: cause.summary, cause })),
        Effect.zipRight(change),
        Effect.scoped
      )

    const collectWork = (checkout: Checkout): Effect.Effect<void, GitError> =>
      Effect.gen(function* () {
        const folder = yield* onFile(checkout.worktree, () => ownFolderOf(project, checkout.worktree))
        if (folder === null || isBeingRemoved(project, checkout)) return
        if (checkout.origin === "self-started") {
          const { commit } = yield* checkedOutIn(project, checkout.worktree)
          if (commit !== null) yield* fetchIfWhole(project, folder, commit)
        } else if (!(yield* onFile(folder.gitDir, () => isCollected(project, checkout, folder)))) {
          yield* exclusively(
            checkout,
            Effect.suspend(() => (isBeingRemoved(project, checkout) ? Effect.void : collect(project, checkout, folder)))
          )
        }
      })

    return Git.of({
      position,
      resolveBase: (tree, ref) =>
        Effect.gen(function* () {
          if (fs.existsSync(join(project.commonDir, "reftable"))) {
            return yield* unsupported("keeps its refs in a reftable, which spex can't read yet")
          }
          if (ref === null || ref === "HEAD") {
            const { branch, commit } = yield* position(tree)
            return commit === null ? yield* unsupported("has no commit yet") : { base: branch, baseCommit: commit }
          }
          const name = branchOf(ref) ?? ref
          const onBranch = /[\^~:]|@\{/.test(name) ? null : yield* commitOf(tree, `refs/heads/${name}`)
          const baseCommit = onBranch ?? (yield* Effect.orElseSucceed(commitOf(tree, ref), () => null))
          if (baseCommit === null) return yield* new UnknownBase({ ref })
          if (onBranch !== null) return { base: name, baseCommit }
          const full = yield* gitLine(tree, ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", ref])
          return { base: /^refs\/remotes\/(.+)/.exec(full ?? "")?.[1] ?? null, baseCommit }
        }),
      isTracked: (path) => Effect.map(git(project.root, ["ls-files", "-z", "--", `:(icase,literal)${path}`]), Boolean),
      filesNamed: (commit, names) =>
        Effect.map(git(project.root, ["ls-tree", "-r", "-z", commit]), (out) =>
          fields(out).filter((entry) =>
            names.test(entry.slice(Math.max(entry.indexOf("\t"), entry.lastIndexOf("/")) + 1))
          )
        ),
      isInCommit: (commit, path) => Effect.map(git(project.root, ["ls-tree", commit, "--", path]), Boolean),
      isFolderIn: (commit, path) =>
        Effect.map(git(project.root, ["ls-tree", commit, "--", `:(literal)${path}`]), (line) =>
          line.startsWith("040000")
        ),
      sandboxLimits: sandboxLimits(project),
      trySigning: trySigning(project),

      addWorktree: (checkout) => exclusively(checkout, addWorktree(project, checkout)),
      finishSetup: (checkout, { hasIgnoredFiles }) =>
        Effect.gen(function* () {
          const folder = placesFor(project, checkout.worktree)
          yield* adoptInstalledHooks(project, folder)
          if (hasIgnoredFiles) yield* noteInstalledFiles(project, checkout, folder, Number.POSITIVE_INFINITY)
        }),
      commitAccess: ({ worktree }) =>
        Effect.sync(() => accessTo(project, ownFolderOf(project, worktree) ?? placesFor(project, worktree))),
      refresh: (checkout) =>
        Effect.suspend(() => {
          const folder = checkout.origin === "dispatched" ? ownFolderOf(project, checkout.worktree) : null
          return folder === null || !fs.existsSync(checkout.worktree)
            ? Effect.succeed(null)
            : exclusively(checkout, refresh(project, checkout, folder))
        }),
      collect: collectWork,
      needsMigration: (checkout) => onFile(checkout.worktree, () => needsMigration(project, checkout)),
      migrate: (checkout) =>
        Effect.suspend(() => {
          const preparedAt = entryAt(preparedMark(project.stateDir, checkout.id))?.ctimeMs ?? null
          return needsMigration(project, checkout)
            ? exclusively(checkout, migrate(project, checkout, preparedAt))
            : Effect.void
        }),

      heads: (checkouts) => headsOf(project, checkouts),
      stillLanded: (checkouts) => stillLanded(project, checkouts),
      unresolved: (checkout, head, scope, paths) =>
        Effect.flatMap(
          Effect.promise(() => import("./preview.ts")),
          ({ unresolved }) => unresolved(project, checkout, head, scope, paths)
        ),
      work: (checkout) => Effect.zipRight(collectWork(checkout), workOf(project, checkout)),
      ignoredWork: (checkout) =>
        checkout.origin === "dispatched" ? ignoredWork(project, checkout) : Effect.succeed([]),
      requireOurs: (checkout) => requireOurs(project, checkout),
      unlock: ({ worktree }) => unlockTrees(worktree, placesFor(project, worktree).gitDir),
      changedSince: (from, commit, paths) => {
        const named = paths.map((path) => `:(icase,literal)${path}`)
        const diff = (range: string) =>
          git(project.root, ["diff", "--name-only", "-z", "--no-renames", range, "--", ...named])
        // Unrelated histories never parted.
        return Effect.map(
          Effect.orElse(diff(`${from}...${commit}`), () => diff(`${from}..${commit}`)),
          fields
        )
      },
      rescue: (checkout, everything) => rescue(project, checkout, everything),
      keepIgnoredWork: (checkout) => {
        const kept = keptFolder(home, basename(project.stateDir), checkout.id)
        return Effect.map(keepIgnoredWork(project, checkout, kept), (any) => (any ? kept : null))
      },
      removeSpexFolders: onFile(project.commonDir, () => {
        for (const folderIn of [gitDirsFolder, ledgersFolder])
          removeEmptyFolders(folderIn(project.commonDir), project.commonDir)
      }),
      keepFolder: (path) =>
        onFile(path, () => {
          const kept = keptFolder(home, basename(project.stateDir), `${basename(path)}-${nonce()}`)
          makePrivateFolder(dirname(kept))
          unlockFolder(path)
          fs.renameSync(path, kept)
          return kept
        }),
      removeWorktree: (checkout, head) => exclusively(checkout, removeWorktree(project, checkout, head))
    })
  })
)
