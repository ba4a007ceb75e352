/** Pointing the usual package managers at a cache that a sandboxed check can write. */
import * as fs from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { shellWord } from "../domain/naming.ts"

/** The folder in the cache, by the variable that names it. pip, uv, Go's build cache and Deno follow XDG_CACHE_HOME. */
const folders = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-berry",
  PNPM_HOME: "pnpm",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "poetry",
  CARGO_HOME: "cargo",
  GOMODCACHE: "go-modules",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
  COMPOSER_CACHE_DIR: "composer",
  NUGET_PACKAGES: "nuget",
  BUNDLE_USER_CACHE: "bundler"
}

/** Cargo and Gradle keep their settings beside their cache, so the user's are linked into the new place. */
const settingsFiles = [
  ["CARGO_HOME", ".cargo", ["config.toml", "config", "credentials.toml", "bin"]],
  ["GRADLE_USER_HOME", ".gradle", ["gradle.properties", "init.gradle", "init.d"]]
] as const

/** `prelude` is shell text. It runs inside the sandbox, as earlier checks may have left links in the cache. */
export const packageCaches = (cache: string) => {
  const { env } = process
  const links = settingsFiles.flatMap(([variable, usual, names]) =>
    names
      .map((name) => [join(env[variable] || join(homedir(), usual), name), join(cache, folders[variable])] as const)
      .filter(([users]) => fs.existsSync(users))
      .map(([users, folder]) => `mkdir -p ${shellWord(folder)} && ln -sf ${shellWord(users)} ${shellWord(folder)}`)
  )
  const browsers =
    env.PLAYWRIGHT_BROWSERS_PATH || join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "ms-playwright")
  return {
    prelude: [":", ...links].join("; "),
    variables: {
      ...Object.fromEntries(Object.entries(folders).map(([variable, folder]) => [variable, join(cache, folder)])),
      // Maven reads its user's settings as before, and keeps what it downloads here.
      MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} -Dmaven.repo.local=${join(cache, "maven")}`.trim(),
      ...(fs.existsSync(browsers) && { PLAYWRIGHT_BROWSERS_PATH: browsers })
    }
  }
}
