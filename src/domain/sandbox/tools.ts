/** Pointing package managers and compilers at a cache folder of the session's own. */

/** The folder in the cache, by the variable that names it. Most other tools follow `XDG_CACHE_HOME`. */
const folders = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  COREPACK_HOME: "corepack",
  YARN_GLOBAL_FOLDER: "yarn",
  PNPM_HOME: "pnpm",
  pnpm_config_store_dir: "pnpm/store",
  BUN_INSTALL_CACHE_DIR: "bun",
  DENO_DIR: "deno",
  PLAYWRIGHT_BROWSERS_PATH: "playwright",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  UV_PYTHON_INSTALL_DIR: "uv-python",
  UV_TOOL_DIR: "uv-tools",
  POETRY_CACHE_DIR: "poetry",
  CARGO_HOME: "cargo",
  RUSTUP_HOME: "rustup",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
  COMPOSER_CACHE_DIR: "composer",
  NUGET_PACKAGES: "nuget",
  BUNDLE_USER_CACHE: "bundler"
}

/** What a tool keeps beside its cache, and has to find in the new place too. */
export interface Borrowed {
  readonly variable: string
  readonly folder: string
  /** Where the user has it unless the variable says otherwise, below their home. */
  readonly usual: ReadonlyArray<string>
  /** Settings, some of which run code. They are always the user's own, whatever an earlier run left under the name. */
  readonly settings: ReadonlyArray<string>
  /** Folders of toolchains. The user's are linked one by one, so that a run can add others. */
  readonly toolchains: ReadonlyArray<string>
}

const borrow = (
  variable: keyof typeof folders,
  usual: ReadonlyArray<string>,
  { settings = [], toolchains = [] }: Partial<Borrowed>
): Borrowed => ({ variable, folder: folders[variable], usual, settings, toolchains })

export const borrowed = [
  borrow("CARGO_HOME", [".cargo"], { settings: ["config.toml", "config", "credentials.toml", "credentials", "bin"] }),
  borrow("GRADLE_USER_HOME", [".gradle"], {
    settings: ["gradle.properties", "init.gradle", "init.gradle.kts", "init.d"]
  }),
  borrow("RUSTUP_HOME", [".rustup"], { settings: ["settings.toml"], toolchains: ["toolchains"] }),
  borrow("UV_PYTHON_INSTALL_DIR", [".local/share/uv/python"], { toolchains: ["."] }),
  borrow("COREPACK_HOME", [".cache/node/corepack"], { settings: ["lastKnownGood.json"] }),
  borrow("PLAYWRIGHT_BROWSERS_PATH", [".cache/ms-playwright", "Library/Caches/ms-playwright"], { toolchains: ["."] })
]

/** The entries of the user's `.netrc` for the hosts that may be reached, in the cache folder. */
export const registryLogins = "netrc"

export const toolVariables = (cache: string, { mayUsePnpm }: { readonly mayUsePnpm: boolean }) => ({
  ...Object.fromEntries(Object.entries(folders).map(([variable, folder]) => [variable, `${cache}/${folder}`])),
  // pnpm 10 knows only this name, which npm warns of.
  ...(mayUsePnpm && { npm_config_store_dir: `${cache}/${folders.pnpm_config_store_dir}` }),
  NETRC: `${cache}/${registryLogins}`,
  SPEX_MAVEN_REPOSITORY: `${cache}/maven`,
  // Codex ends a whole command that asks for a host which isn't listed.
  YARN_ENABLE_TELEMETRY: "0",
  NEXT_TELEMETRY_DISABLED: "1",
  DO_NOT_TRACK: "1"
})
