/** The user's repositories, each with what the dashboard keeps running for it. */
import { Effect, Scope } from "effect"
import type { Services } from "../live.ts"
import { children } from "../programs/observe/children.ts"
import { inRepository, listRepositories, type Repository } from "../repositories.ts"
import { Installation, Project } from "../services/index.ts"
import { makeFeeds } from "./feeds.ts"
import { Refusal } from "./guards.ts"
import { makeDuties } from "./jobs.ts"
import { shared, specTree } from "./reads.ts"

const lastName = (path: string) => path.slice(path.lastIndexOf("/") + 1)

const openWorkspace = Effect.gen(function* () {
  const services = yield* Effect.context<Services>()
  return {
    run: <A, E>(program: Effect.Effect<A, E, Services>) => Effect.provide(program, services),
    services,
    jobs: yield* makeDuties,
    feedOf: yield* makeFeeds,
    childrenOf: yield* shared(children),
    specsOf: yield* shared(() => specTree)
  }
})

export type Workspace = Effect.Effect.Success<typeof openWorkspace>

/** A folder's name, with the folders above it only where two repositories share that. */
const named = (all: ReadonlyArray<Repository>) =>
  all.map((one) => {
    const parts = one.root.split("/")
    const tails = parts.map((_, index) => parts.slice(-index - 1).join("/"))
    const name = tails.find((tail) => all.every((other) => other === one || !other.root.endsWith(`/${tail}`)))
    return { ...one, name: name ?? one.root }
  })

export const makeWorkspaces = Effect.gen(function* () {
  const [{ entry }, { root, stateDir }, scope] = yield* Effect.all([Installation, Project, Effect.scope])
  const home: Repository = { key: lastName(stateDir), root }
  const opened = new Map([[home.key, yield* openWorkspace]])
  const oneAtATime = (yield* Effect.makeSemaphore(1)).withPermits(1)

  /** The one that the dashboard was started in comes first. */
  const list = Effect.map(listRepositories(entry), ({ repositories, unreadable }) => ({
    repositories: named([home, ...repositories.filter(({ key }) => key !== home.key)]),
    unreadable
  }))

  const open = (repository: Repository) =>
    Effect.gen(function* () {
      const workspace =
        opened.get(repository.key) ?? (yield* inRepository(entry, repository, Scope.extend(openWorkspace, scope)))
      opened.set(repository.key, workspace)
      return workspace
    }).pipe(oneAtATime)

  const byKey = (key = home.key) =>
    Effect.gen(function* () {
      const repository = key === home.key ? home : (yield* list).repositories.find((one) => one.key === key)
      if (repository !== undefined) return yield* open(repository)
      return yield* new Refusal({ tag: "NotFound", message: `spex is set up in no repository with the key "${key}".` })
    })

  /** The first that passes the test. The board says why one can't be opened or read, so such a one is passed over here. */
  const find = <E>(holds: (workspace: Workspace) => Effect.Effect<boolean, E>) =>
    Effect.gen(function* () {
      for (const repository of (yield* list).repositories) {
        if (yield* Effect.orElseSucceed(Effect.flatMap(open(repository), holds), () => false))
          return yield* open(repository)
      }
      return null
    })

  return { list, open, byKey, find }
})

export type Workspaces = Effect.Effect.Success<typeof makeWorkspaces>
