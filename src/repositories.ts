/** Working across all of the user's repositories, from any folder. */
import { basename } from "node:path"
import { Effect, type Either } from "effect"
import { RepositoryMoved, type SpexError } from "./domain/errors/index.ts"
import { projectFile } from "./domain/state-paths.ts"
import { FilesLive } from "./layers/files.ts"
import { InstallationLive } from "./layers/installation.ts"
import { onFile } from "./layers/node/disk.ts"
import { isForgotten, readRepository, stateFolders } from "./layers/repositories.ts"
import { liveServices } from "./live.ts"

export interface Repository {
  /** The name of the repository's folder in the store: unique, lasting, and safe in a URL. */
  readonly key: string
  /** The main checkout. A repository that has sessions is listed even when it has been moved or deleted. */
  readonly root: string
}

/** The repositories that `spex init` has set up, by path, and an error for each whose entry can't be read. */
export const listRepositories = (entry: string) =>
  Effect.gen(function* () {
    const [{ home }, files] = yield* Effect.all([InstallationLive(entry).make, FilesLive.make])
    const folders = yield* onFile(home, () => stateFolders(home))
    const [unreadable, found] = yield* Effect.partition(
      yield* Effect.filter(folders, (stateDir) => files.exists(projectFile(stateDir))),
      (stateDir) =>
        Effect.flatMap(readRepository(stateDir), ({ root }) =>
          Effect.map(
            isForgotten(stateDir, root),
            (forgotten): ReadonlyArray<Repository> => (forgotten ? [] : [{ key: basename(stateDir), root }])
          )
        )
    )
    return { repositories: found.flat().toSorted((a, b) => a.root.localeCompare(b.root)), unreadable }
  })

/** Runs a program with the live services of one repository. */
export const inRepository = <A, E, R>(entry: string, { root }: Repository, program: Effect.Effect<A, E, R>) =>
  Effect.gen(function* () {
    // Without this check, a repository further up the path would be taken for the one that is gone.
    if (!(yield* (yield* FilesLive.make).exists(`${root}/.git`))) return yield* new RepositoryMoved({ from: root })
    return yield* Effect.provide(program, yield* liveServices({ cwd: root, entry }))
  })

export interface RepositoryResult<A> {
  readonly repository: Repository
  readonly result: Either.Either<A, SpexError>
}

/** A repository that fails doesn't stop the others. */
export const inEachRepository = <A, R>(
  entry: string,
  repositories: ReadonlyArray<Repository>,
  program: Effect.Effect<A, SpexError, R>
) =>
  Effect.forEach(
    repositories,
    (repository) =>
      Effect.map(
        Effect.either(inRepository(entry, repository, program)),
        (result): RepositoryResult<A> => ({ repository, result })
      ),
    { concurrency: 8 }
  )
