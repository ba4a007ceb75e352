/** Changes that never land unreviewed, as they decide what runs outside a sandbox or what an agent is allowed. */

import type { Loaded } from "./loaded-code.ts"
import { mayBeLoaded } from "./loaded-code.ts"
import { isFixture } from "./tests.ts"

const spexAndGit = ["spex.json", "spex.local.json", ".worktreeinclude", ".gitattributes", ".gitmodules", ".lfsconfig"]

const gitHooks =
  /^(\.husky|\.huskyrc.*|\.?githooks|\.pre-commit-config\.ya?ml|\.?lefthook.*|\.?simple-git-hooks.*|\.overcommit\.yml)$/

const ciAtRoot =
  /^(\.(github|gitea|forgejo)\/(workflows|actions)|\.(ci|circleci|buildkite|woodpecker|semaphore|teamcity|tekton|gitlab))\//

const ciFile =
  /^(jenkinsfile.*|.*\.gitlab-ci\.ya?ml|\.?(travis|drone|woodpecker|cirrus|appveyor|azure-pipelines.*|bitbucket-pipelines|cloudbuild|buildspec)\.ya?ml)$/

/** What an editor, a shell or a debugger runs or obeys as soon as it is opened in the folder. */
const runsOnOpening = new RegExp(
  `(^|/)(${[
    String.raw`\.envrc(\.(?!example|sample).*)?|\.env|\.autoenv.*|\.?mise(\.\w+)?\.toml|\.mise(/.*)?|\.config/mise.*`,
    String.raw`\.vscode(/(tasks|settings|launch|mcp)\.json)?|[^/]*\.code-workspace|\.devcontainer(\.json|/.*)?`,
    String.raw`\.(idea|run|zed|helix)(/.*)?|\.cursor(/(mcp|hooks|environment)\.json)?|[^/]*\.sublime-project`,
    String.raw`\.dir-locals(-2)?\.el|\.(ex|l?vim|nvim|irb|pry|pdb)rc|\.(nvim|lazy)\.lua|\.(gdb|lldb)init|\.rprofile`
  ].join("|")})$`
)

/** Files that hold nothing but a package manager's settings: where it downloads from, and what it loads. */
const packageManagers = new RegExp(
  `(^|/)(${[
    String.raw`\.npmrc|\.yarnrc(\.yml)?|\.yarn/(plugins|releases)/.*|\.pnpmfile\.[cm]js|bunfig\.toml|\.cargo(/config(\.toml)?)?`,
    String.raw`uv\.toml|pip\.(conf|ini)|poetry\.toml|\.bundle(/config)?|\.mvn(/.*)?|gradle/wrapper/.*|nuget\.config`
  ].join("|")})$`
)

export const isCiFile = (path: string) => ciAtRoot.test(path) || ciFile.test(path)

export interface Guarded {
  /** Names of the files and folders that agents read their settings and instructions from, at any depth. */
  readonly agentNames: ReadonlyArray<string>
  /** The repository's git hooks, if they are in its tree. */
  readonly hooksFolder: string | null
  /** The words of settings whose commands run outside any sandbox. A file that they name is guarded too. */
  readonly words: ReadonlyArray<string>
  /** What the commands that spex itself runs with the user's rights may load from the checkout. */
  readonly loaded: Loaded
}

/** Letter case is ignored, as some file systems ignore it. */
export const needsAPerson = (
  paths: ReadonlyArray<string>,
  { agentNames, hooksFolder, loaded, ...guarded }: Guarded
) => {
  const names = [...spexAndGit, ...agentNames].map((name) => name.toLowerCase())
  const words = guarded.words.map((word) => word.toLowerCase())
  return paths.filter((original) => {
    const path = original.toLowerCase()
    return (
      path.split("/").some((part) => names.includes(part) || gitHooks.test(part) || ciFile.test(part)) ||
      (!isFixture(path) && (runsOnOpening.test(path) || packageManagers.test(path))) ||
      // The slash lets a link that stands in for one of these folders count too.
      ciAtRoot.test(`${path}/`) ||
      /^\.(github|gitea|forgejo)$/.test(path) ||
      (hooksFolder !== null && `${path}/`.startsWith(`${hooksFolder.toLowerCase()}/`)) ||
      mayBeLoaded(original, loaded) ||
      words.some((word) => word === path || word.endsWith(`/${path}`))
    )
  })
}
