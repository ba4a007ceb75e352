/** Finding out which registries the user's package managers use. */

import * as fs from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { Effect } from "effect"
import { fingerprint } from "../../domain/naming.ts"
import { hostOfUrl } from "../../domain/sandbox/hosts.ts"
import type { Registries } from "../../domain/sandbox/policy.ts"
import type { readers } from "../../formats/registry-settings.ts"
import { logFailureAs } from "../../services/index.ts"
import { realPath } from "../files.ts"
import { onFile, readUntrusted, unless } from "../node/disk.ts"
import { neutralEnvironment } from "../node/environment.ts"
import { run } from "../node/run.ts"
import { findOnPath } from "../process/processes.ts"

type Format = keyof typeof readers

interface Manager {
  /** The manager counts if one of these is on the `PATH`. */
  readonly programs: ReadonlyArray<string>
  /** The arguments with which the first program says what it uses. The others have no such command, and are read. */
  readonly ask?: { readonly args: ReadonlyArray<string>; readonly answer: Format }
  /** The user's own settings. */
  readonly files: ReadonlyArray<readonly [path: string, Format | null]>
  /** Settings in the project's root. */
  readonly projectFiles: ReadonlyArray<readonly [name: string, Format]>
  /** The variables that name a registry or hold its login, and those of them that replace the public one. */
  readonly variables: RegExp
  readonly replacing?: RegExp
  readonly publicHosts: ReadonlyArray<string>
}

const managers = (): ReadonlyArray<Manager> => {
  const [{ env }, home] = [process, homedir()]
  const settings = env.XDG_CONFIG_HOME || join(home, ".config")
  const cargo = env.CARGO_HOME || join(home, ".cargo")
  const npmrc = [env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(home, ".npmrc"), "npmrc"] as const
  const npmLike = { ask: { args: ["config", "list", "--json"], answer: "npmAnswer" }, publicHosts: [] } as const
  const python = ["pypi.org", "files.pythonhosted.org"]
  return [
    {
      ...npmLike,
      programs: ["npm"],
      files: [npmrc],
      projectFiles: [[".npmrc", "npmrc"]],
      variables: /^(npm_config_(.*registry|.*_auth.*|.*_password)|COREPACK_NPM_.*)$/i
    },
    {
      ...npmLike,
      programs: ["pnpm"],
      files: [npmrc, [join(settings, "pnpm/rc"), "npmrc"], [join(settings, "pnpm/config.yaml"), "pnpmWorkspace"]],
      projectFiles: [["pnpm-workspace.yaml", "pnpmWorkspace"]],
      variables: /^pnpm_config_(.*registry|.*_auth.*)$/i
    },
    {
      programs: ["yarn"],
      files: [
        [join(home, ".yarnrc.yml"), "yarn"],
        [join(home, ".yarnrc"), "npmrc"]
      ],
      projectFiles: [
        [".yarnrc.yml", "yarn"],
        [".yarnrc", "npmrc"]
      ],
      variables: /^YARN_(NPM_.*|REGISTRY)$/,
      replacing: /^YARN_(NPM_REGISTRY_SERVER|REGISTRY)$/,
      publicHosts: ["registry.yarnpkg.com", "repo.yarnpkg.com"]
    },
    {
      programs: ["bun"],
      files: [[join(home, ".bunfig.toml"), "bun"]],
      projectFiles: [["bunfig.toml", "bun"]],
      variables: /^BUN_CONFIG_(REGISTRY|TOKEN)$/,
      publicHosts: []
    },
    {
      programs: ["cargo"],
      files: [
        [join(cargo, "config.toml"), "cargo"],
        [join(cargo, "config"), "cargo"]
      ],
      projectFiles: [[".cargo/config.toml", "cargo"]],
      variables: /^CARGO_REGISTRIES_/,
      publicHosts: ["index.crates.io", "static.crates.io"]
    },
    {
      programs: ["rustup"],
      files: [],
      projectFiles: [],
      variables: /^RUSTUP_DIST_SERVER$/,
      replacing: /./,
      publicHosts: ["static.rust-lang.org"]
    },
    {
      programs: ["go"],
      ask: { args: ["env", "-json", "GOPROXY", "GOSUMDB"], answer: "goAnswer" },
      files: [[env.GOENV || join(settings, "go/env"), null]],
      projectFiles: [],
      variables: /^GO(PROXY|SUMDB|AUTH)$/,
      publicHosts: []
    },
    {
      programs: ["uv"],
      files: [
        [env.UV_CONFIG_FILE || join(settings, "uv/uv.toml"), "python"],
        ["/etc/uv/uv.toml", "python"]
      ],
      projectFiles: [
        ["uv.toml", "python"],
        ["pyproject.toml", "python"]
      ],
      variables: /^UV_(DEFAULT_|EXTRA_)?INDEX/,
      replacing: /^UV_(DEFAULT_INDEX|INDEX_URL)$/,
      publicHosts: python
    },
    {
      programs: ["pip", "pip3", "poetry", "pdm"],
      files: [env.PIP_CONFIG_FILE || join(settings, "pip/pip.conf"), join(home, ".pip/pip.conf"), "/etc/pip.conf"].map(
        (path) => [path, "pip"] as const
      ),
      projectFiles: [["pyproject.toml", "python"]],
      variables: /^(PIP_(EXTRA_)?INDEX_URL|POETRY_HTTP_BASIC_.*)$/,
      replacing: /^PIP_INDEX_URL$/,
      publicHosts: python
    },
    {
      programs: ["mvn", "gradle", "java"],
      files: [[join(home, ".m2/settings.xml"), "maven"]],
      projectFiles: [],
      variables: /$^/,
      publicHosts: ["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"]
    },
    {
      programs: ["bundle"],
      files: [],
      projectFiles: [],
      variables: /^BUNDLE_\w+__\w+$/,
      publicHosts: ["rubygems.org", "index.rubygems.org"]
    },
    { programs: ["dotnet"], files: [], projectFiles: [], variables: /$^/, publicHosts: ["api.nuget.org"] }
  ]
}

const installed = () =>
  managers().flatMap((manager) => {
    const [program] = manager.programs.flatMap((name) => findOnPath(name) ?? [])
    const variables = Object.entries(process.env).filter(([name]) => manager.variables.test(name))
    return program === undefined ? [] : [{ ...manager, program, set: Object.fromEntries(variables) }]
  })

/** Changes whenever the answer may have. Asking takes a good part of a second, which no `new` or `send` should pay. */
export const registriesStamp = () =>
  fingerprint(
    JSON.stringify(
      installed().map(({ program, set, files }) => [
        program,
        set,
        files.map(([path]) => unless(["ENOENT", "ENOTDIR", "EACCES"], () => fs.statSync(path).ctimeMs))
      ])
    )
  )

const formats = Effect.promise(() => import("../../formats/registry-settings.ts"))

const settingsText = (path: string) => (readUntrusted(realPath(path), 2 ** 20) ?? "").replace(/^\ufeff/, "")

const hostsOf = (addresses: ReadonlyArray<string>) => addresses.flatMap((address) => hostOfUrl(address) ?? [])

export const joinRegistries = (all: ReadonlyArray<Registries>): Registries => ({
  hosts: [...new Set(all.flatMap(({ hosts }) => hosts))],
  logins: [...new Set(all.flatMap(({ logins }) => logins))]
})

const namedIn = (files: Manager["files"]) =>
  Effect.flatMap(formats, ({ readers, variablesIn }) =>
    Effect.forEach(files, ([path, format]) =>
      onFile(path, () => {
        const text = format === null ? "" : settingsText(path)
        const { addresses, replacesPublic } = readers[format ?? "npmrc"](text)
        // These two files hold much that has nothing to do with a registry.
        const logins = /(pyproject\.toml|pnpm-workspace\.yaml)$/.test(path) ? [] : variablesIn(text)
        return { hosts: hostsOf(addresses), logins, replacesPublic }
      })
    )
  )

/** A manager is asked far from the project, where it would read the project's settings and run its code. */
const answerOf = (program: string, { args, answer }: NonNullable<Manager["ask"]>) =>
  Effect.gen(function* () {
    const env = neutralEnvironment({
      COREPACK_ENABLE_NETWORK: "0",
      npm_config_update_notifier: "false",
      npm_config_logs_max: "0"
    })
    const { stdout } = yield* Effect.timeout(run([program, ...args], { cwd: "/", env }), "20 seconds")
    // Go names its checksum database without a scheme.
    const text = stdout
      .replace(/(?<="GOSUMDB": ")(?=[\w-]+\.)/, "https://")
      .replace(/(?<="GOSUMDB": "[^"+]*)\+\S*(?=[ "])/, "")
    return hostsOf((yield* formats).readers[answer](text).addresses)
  }).pipe(logFailureAs(`Asking ${program} for its registries`, []))

export const usersRegistries = Effect.suspend(() =>
  Effect.forEach(
    installed(),
    ({ program, ask, files, set, replacing, publicHosts }) =>
      Effect.gen(function* () {
        const named = yield* namedIn(files)
        const isReplaced =
          named.some((one) => one.replacesPublic) || Object.keys(set).some((name) => replacing?.test(name))
        const hosts = [
          ...(ask === undefined ? [] : yield* answerOf(program, ask)),
          ...hostsOf(Object.values(set).flatMap((value) => value?.match(/https?:\/\/[^\s,|]+/g) ?? [])),
          ...(isReplaced ? [] : publicHosts.map((name) => `${name}:443`))
        ]
        return joinRegistries([{ hosts, logins: Object.keys(set) }, ...named])
      }),
    { concurrency: "unbounded" }
  )
).pipe(Effect.map(joinRegistries))

export const projectsRegistries = (root: string) =>
  namedIn(
    managers().flatMap(({ projectFiles }) => projectFiles.map(([name, format]) => [join(root, name), format] as const))
  ).pipe(Effect.map(joinRegistries))
