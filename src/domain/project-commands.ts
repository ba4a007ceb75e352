/** What a project's own files say about how it is installed and tested. */
import { Either, Schema } from "effect"
import { jsonDecoder } from "./decode.ts"

export interface Commands {
  readonly setup: string | null
  readonly check: string | null
}

/** As they are written in `spex.json`. */
export const settingsText = (commands: Commands) =>
  Object.entries(commands)
    .flatMap(([name, text]) => (text === null ? [] : [`"${name}": ${JSON.stringify(text)}`]))
    .join(", ")

/** The files that decide what a project downloads. */
export const dependencyFiles =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?|Cargo\.(toml|lock)|go\.(mod|sum)|(uv|poetry|pdm|composer|Gemfile|deno)\.lock|pyproject\.toml|requirements.*\.txt|pom\.xml|build\.gradle(\.kts)?|.*\.csproj)$/

/** The files that `proposeCommands` reads, in the project's root. */
export const telling = [
  ...["package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", ".yarnrc.yml", "bun.lock", "bun.lockb"],
  ...[
    "Cargo.toml",
    "Cargo.lock",
    "go.mod",
    "uv.lock",
    "poetry.lock",
    "pyproject.toml",
    "pom.xml",
    "gradlew",
    "Makefile"
  ]
]

const decodeManifest = jsonDecoder(
  Schema.Struct({
    packageManager: Schema.optional(Schema.String),
    scripts: Schema.optional(Schema.Struct({ test: Schema.optional(Schema.String) }))
  })
)

/** By name. A lock file's text is not needed. */
type Present = ReadonlyMap<string, string>

const forNode = (files: Present): Commands => {
  const { packageManager = "", scripts } =
    Either.getOrNull(decodeManifest(files.get("package.json")?.trim() ?? "")) ?? {}
  const locks = {
    pnpm: ["pnpm-lock.yaml"],
    yarn: ["yarn.lock"],
    bun: ["bun.lock", "bun.lockb"],
    npm: ["package-lock.json"]
  }
  const locked = Object.entries(locks).flatMap(([name, lockFiles]) =>
    lockFiles.some((one) => files.has(one)) ? [name] : []
  )
  const manager = Object.keys(locks).find((name) => packageManager.startsWith(`${name}@`)) ?? locked[0] ?? "npm"
  const isNewYarn = manager === "yarn" && (files.has(".yarnrc.yml") || /^yarn@[2-9]/.test(packageManager))
  const exact = manager === "npm" ? "npm ci" : `${manager} install ${isNewYarn ? "--immutable" : "--frozen-lockfile"}`
  // A lock file that `setup` made would be an uncommitted file in every session.
  const loose =
    { npm: "npm install --no-package-lock", pnpm: "pnpm install --no-lockfile" }[manager] ?? `${manager} install`
  const hasTests = scripts?.test !== undefined && !scripts.test.includes("no test specified")
  return {
    setup: locked.includes(manager) ? exact : loose,
    check: hasTests ? `${manager}${manager === "bun" ? " run" : ""} test` : null
  }
}

const pythonTests = (files: Present) =>
  files.get("pyproject.toml")?.includes("pytest") ? "pytest" : "python -m unittest"

/** A project in several languages gets the commands of each. */
export const proposeCommands = (files: Present): Commands => {
  const found = [
    files.has("package.json") && forNode(files),
    files.has("Cargo.toml") && {
      setup: `cargo fetch${files.has("Cargo.lock") ? " --locked" : ""}`,
      check: "cargo test"
    },
    files.has("go.mod") && { setup: "go mod download", check: "go test ./..." },
    files.has("uv.lock") && { setup: "uv sync --locked", check: `uv run ${pythonTests(files)}` },
    files.has("poetry.lock") && { setup: "poetry install", check: `poetry run ${pythonTests(files)}` },
    files.has("pom.xml") && { setup: null, check: "mvn --batch-mode test" },
    files.has("gradlew") && { setup: null, check: "./gradlew test" }
  ].filter((one) => one !== false)
  const joined = (step: keyof Commands) => found.flatMap((one) => one[step] ?? []).join(" && ") || null
  const inMakefile = /^(test|check) *:/m.exec(files.get("Makefile") ?? "")?.[1]
  return { setup: joined("setup"), check: joined("check") ?? (inMakefile ? `make ${inMakefile}` : null) }
}
