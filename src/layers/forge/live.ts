import { Effect } from "effect"
import { Forge, Project } from "../../services/index.ts"
import { live } from "../live.ts"

/** Few commands use a forge, so its code is loaded on demand. */
export const forgeFor = (root: string) =>
  Forge.of({
    pullRequests: (repository) =>
      repository.kind === "github"
        ? Effect.flatMap(
            Effect.promise(() => import("./github.ts")),
            ({ gitHub }) => gitHub(repository)
          )
        : Effect.flatMap(
            Effect.promise(() => import("./gitea.ts")),
            ({ gitea }) => gitea(root, repository)
          )
  })

export const ForgeLive = live(
  Forge,
  Effect.map(Project, ({ root }) => forgeFor(root))
)
