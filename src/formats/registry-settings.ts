/** The registries that package managers' settings name. This module loads the YAML library, so import it on demand. */
import { Either, Predicate } from "effect"
import { parse as parseYaml } from "yaml"
import { parseToml } from "./toml.ts"

export interface Named {
  readonly addresses: ReadonlyArray<string>
  /** The tool no longer uses its public registry. */
  readonly replacesPublic: boolean
}

type Reader = (text: string) => Named

/** Each text, number or flag in a document, with the keys that lead to it, joined by dots. */
const leaves = (value: unknown, path = ""): ReadonlyArray<readonly [string, string]> => {
  if (Array.isArray(value)) return value.flatMap((item) => leaves(item, path))
  if (!Predicate.isRecord(value)) return [[path, String(value)]]
  return Object.entries(value).flatMap(([key, item]) => leaves(item, `${path}.${key}`))
}

const fromLeaves =
  (parse: (text: string) => ReadonlyArray<readonly [string, string]>) =>
  (names: RegExp, replaces: RegExp): Reader =>
  (text) => {
    const all = parse(text)
    return {
      addresses: all.flatMap(([path, value]) =>
        names.test(path) ? (value.match(/https?:\/\/[^\s"',|]+/gi) ?? []) : []
      ),
      replacesPublic: all.some(([path, value]) => replaces.test(path) && value !== "false")
    }
  }

// A file that its own tool can't read names no registry.
const toml = fromLeaves((text) => leaves(Either.getOrNull(parseToml("", text))))
const yaml = fromLeaves((text) =>
  leaves(Either.getOrNull(Either.try((): unknown => parseYaml(text, { logLevel: "error" }))))
)
const json = fromLeaves((text) => leaves(Either.getOrNull(Either.try((): unknown => JSON.parse(text)))))

/** Lines of `name=value` or `name "value"`, where an indented line with no name goes on with the last value. */
const lines = fromLeaves((text) =>
  [...text.replace(/\r?\n[ \t]+(?=https?:)/gi, " ").matchAll(/^\s*"?([^\s#;="]+)"?[ \t]*[= \t](.*)$/gm)].map(
    ([, name = "", value = ""]) => [`.${name}`, value.replace(/\s[#;].*/, "")] as const
  )
)

const never = /$^/
const npmKey = /^\.(@[^:]+:)?registry$/

export const readers = {
  npmrc: lines(npmKey, /^\.registry$/),
  /** What `npm config list --json` and pnpm's print. */
  npmAnswer: json(npmKey, never),
  goAnswer: json(/^\.GO(PROXY|SUMDB)$/, never),
  yarn: yaml(/\.npmRegistryServer$/, /^\.npmRegistryServer$/),
  pnpmWorkspace: yaml(/^\.(registry|registries\..*)$/, never),
  bun: toml(/^\.install\.(registry|scopes)\b/, /^\.install\.registry/),
  cargo: toml(/^\.(registries\..*\.index|source\..*\.registry)$/, /^\.source\.crates-io\.replace-with$/),
  python: toml(
    /^(\.tool\.(uv|poetry|pdm))?(\.pip)?\.((index|source)\.url|(extra-)?index-url)$/,
    /^(\.tool\.uv)?\.(index\.default|index-url)$/
  ),
  pip: lines(/^\.(extra[-_])?index[-_]url:?$/, /^\.index[-_]url:?$/),
  maven: (text) => ({
    addresses: text.replace(/<!--.*?-->/gs, "").match(/(?<=<url>\s*)https?:[^\s<]+/g) ?? [],
    replacesPublic: false
  })
} satisfies Record<string, Reader>

/** The variables that a settings file takes a value from, such as a registry's token. */
export const variablesIn = (text: string) =>
  [...text.replace(/^\s*[#;].*/gm, "").matchAll(/\$\{?(?:env\.)?([A-Za-z_]\w*)/g)].flatMap(([, name]) => name ?? [])

/** The entries of a `.netrc` that are for these hosts. */
export const netrcFor = (text: string, names: ReadonlyArray<string>) =>
  text
    .replace(/^\s*#.*/gm, "")
    .split(/(?<!\S)(?=(?:machine|default|macdef)(?!\S))/)
    .filter((entry) => names.includes(/^machine\s+(\S+)/.exec(entry)?.[1]?.toLowerCase() ?? ""))
    .map((entry) => `${entry.trim()}\n`)
    .join("")
