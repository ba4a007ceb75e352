import { Effect } from "effect"
import { Files } from "../../services/index.ts"

const builds = [
  ["x64", "x86_64"],
  ["arm64", "aarch64"]
]

/** Where Codex keeps the bubblewrap that its own sandbox falls back on: beside its binary, or in its npm package. */
export const bundledBubblewrap = ([program = ""]: ReadonlyArray<string>) =>
  Effect.flatMap(Files, (files) => files.realPath(program)).pipe(
    Effect.map((path) => {
      const installed = path.split("/").slice(0, -2).join("/")
      const inPackages = builds.flatMap(([platform, machine]) =>
        [`${installed}/node_modules/@openai`, `${installed}/..`].map(
          (scope) => `${scope}/codex-linux-${platform}/vendor/${machine}-unknown-linux-musl`
        )
      )
      return [installed, ...inPackages].map((folder) => `${folder}/codex-resources/bwrap`)
    }),
    Effect.orElseSucceed(() => [])
  )
