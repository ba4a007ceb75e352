/**
 * Some files hold a tool's settings among much else, as `package.json` holds the dependencies too. A part is what is left
 * of a file's text once the rest is taken away. A missing file's text is "".
 */

import { Either, Predicate, Record } from "effect"
import { parse as parseTomlText } from "smol-toml"
import { parse as parseYaml } from "yaml"
import type { Followed } from "../domain/holds/scripts.ts"
import { isScriptNamed, makefiles, rulesUsed, scriptsIn } from "../domain/holds/scripts.ts"

type Part = (text: string) => unknown
type Rule = readonly [path: RegExp, part: Part]

const whole: Part = (text) => text

/** A file that can't be read counts whole. */
const parsed =
  (parse: (text: string) => unknown, pick: (value: unknown) => unknown): Part =>
  (text) =>
    Either.getOrElse(
      Either.try(() => pick(text === "" ? {} : parse(text.replace(/^\ufeff/, "")))),
      () => text
    )

const at = (value: unknown, path: string) =>
  path.split("/").reduce((inner, key) => (Predicate.isRecord(inner) ? inner[key] : undefined), value)

const keys =
  (parse: (text: string) => unknown) =>
  (...paths: ReadonlyArray<string>) =>
    parsed(parse, (value) => paths.map((path) => at(value, path)))
const [json, toml] = [keys(JSON.parse), keys(parseTomlText)]

const matches =
  (pattern: RegExp): Part =>
  (text) =>
    text.match(pattern) ?? []
const wholeIfItHas =
  (pattern: RegExp): Part =>
  (text) =>
    pattern.test(text) ? text : ""
const named = (names: string) => new RegExp(`(^|/)(${names})$`, "i")

/** In `pnpm-workspace.yaml` and under `pnpm` in `package.json`, these say what is installed, as dependencies do. */
const namesDependencies =
  /^(packages|catalogs?|overrides|patchedDependencies|peerDependencyRules|packageExtensions|minimumReleaseAgeExclude)$/
const pnpmSettings = (value: unknown) =>
  Predicate.isRecord(value) ? Record.filter(value, (_, key) => !namesDependencies.test(key)) : {}

const hookKeys = ["simple-git-hooks", "husky", "gitHooks", "lint-staged", "nano-staged"]

/** The settings of package managers and of git hooks. */
export const unconfinedParts: ReadonlyArray<Rule> = [
  [named(String.raw`package\.json`), json(...hookKeys)],
  [named(String.raw`package\.json`), parsed(JSON.parse, (value) => pnpmSettings(at(value, "pnpm")))],
  // Corepack downloads and runs whatever an address names.
  [named(String.raw`package\.json`), matches(/"packageManager"\s*:\s*"(?!(npm|pnpm|yarn|bun)@\d[\w.+-]*")[^"]*/g)],
  [named(String.raw`pnpm-workspace\.yaml`), parsed(parseYaml, pnpmSettings)],
  [
    named(String.raw`pyproject\.toml`),
    toml(
      ...["index", "index-url", "extra-index-url", "find-links", "pip"].map((key) => `tool/uv/${key}`),
      ...["tool/poetry/source", "tool/poetry/requires-plugins", "tool/pdm/source", "tool/pdm/plugins"]
    )
  ],
  [named(String.raw`rust-toolchain(\.toml)?`), matches(/^\s*path\s*=.*/gm)]
]

/** The commands that a file of hooks' settings gives, in JSON or YAML. `keys` are the ones under which it has them. */
export const commandsUnder = (text: string, wanted: RegExp) => {
  const within = (value: unknown, isWanted: boolean): ReadonlyArray<string> => {
    if (typeof value === "string") return isWanted ? [value] : []
    const entries = typeof value === "object" ? Object.entries(value ?? {}) : []
    return entries.flatMap(([key, inner]) => within(inner, isWanted || wanted.test(key)))
  }
  return within(Either.getOrNull(Either.try(() => parseYaml(text))), false)
}
export const hookCommandKeys = new RegExp(`^(command|entry|run|${hookKeys.join("|")})$`)

/** Test runners find these by themselves. */
const runnerParts: ReadonlyArray<Rule> = [
  [
    named(String.raw`(vitest|jest|ava|karma|playwright|cypress|wdio|web-test-runner)\.(conf|config|workspace)\..*`),
    whole
  ],
  [
    named(String.raw`\.(mocharc|taprc|nycrc|c8rc|borp|rspec|coveragerc)(\.\w+)?|jasmine\.json|phpunit\.xml(\.dist)?`),
    whole
  ],
  [named(String.raw`\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|nextest\.toml|(site|user)customize\.py`), whole],
  [named(String.raw`vite\.config\..*`), wholeIfItHas(/\btest\s*[:,}]/)],
  [
    named(String.raw`conftest\.py`),
    wholeIfItHas(/\bpytest_(collect|ignore|runtest|pyfunc|session|cmdline)|collect_ignore|\b_?exit\(/)
  ],
  [named(String.raw`package\.json`), json("jest", "mocha", "ava", "tap", "c8", "nyc", "wireit")],
  [
    named(String.raw`pyproject\.toml`),
    toml("tool/pytest", "tool/tox", "tool/coverage", "tool/poe", "tool/pdm/scripts")
  ],
  [named(String.raw`setup\.cfg`), matches(/^\[(tool:pytest|coverage:\w+)\](\n(?!\[).*)*/gm)],
  [
    named(String.raw`Cargo\.toml`),
    matches(/^\s*((auto|doc)?tests?|harness)\s*=\s*false|^\s*default-members\b[^\]]*/gm)
  ],
  [named(String.raw`pom\.xml`), matches(/<(skip\w*|maven\.test\.\w+|testFailureIgnore|exclude|excludedGroups)>[^<]*/g)],
  [
    named(String.raw`build\.gradle(\.kts)?`),
    matches(/^.*\b(ignoreFailures|onlyIf|excludeT\w+|(isE|e)nabled\s*=\s*false).*/gm)
  ],
  // What is committed here is found ahead of any program that a script names.
  [/^node_modules\//i, whole]
]

/** These count only where a command names the program. */
const partsByProgram: ReadonlyArray<readonly [program: RegExp, ...Rule]> = [
  [/^(vue-)?tsc$/, named(String.raw`tsconfig[^/]*\.json`), whole],
  [/^eslint$/, named(String.raw`eslint\.config\..*|\.eslint(rc.*|ignore)`), whole],
  [/^biome$/, named(String.raw`biome\.jsonc?`), whole],
  [/^(eslint|xo)$/, named(String.raw`package\.json`), json("eslintConfig", "xo")],
  [/^(ruff|mypy|flake8)$/, named(String.raw`\.?(ruff\.toml|mypy\.ini|flake8)`), whole],
  [/^(ruff|mypy|pyright)$/, named(String.raw`pyproject\.toml`), toml("tool/ruff", "tool/mypy", "tool/pyright")],
  [/^golangci-lint$/, named(String.raw`\.golangci\.\w+`), whole],
  [/^just$/, named(String.raw`\.?justfile`), whole],
  [/^rake$/, named("Rakefile"), whole],
  [/^task$/, named(String.raw`Taskfile\.ya?ml`), whole],
  [/^(turbo|nx)$/, named(String.raw`(turbo|nx|project)\.jsonc?`), whole]
]

/** What decides which commands the followed ones lead to. */
export const scriptParts = ({ programs, scripts, targets }: Followed): ReadonlyArray<Rule> => [
  [
    named(String.raw`package\.json`),
    (text) => Record.filter(scriptsIn(text), (_, name) => isScriptNamed(name, scripts))
  ],
  ...(programs.has("make") || programs.has("gmake")
    ? [[named(`${makefiles.join("|")}|[^/]*\\.mk`), (text: string) => rulesUsed(text, targets)] as const]
    : [])
]

export const checkParts = (followed: Followed): ReadonlyArray<Rule> => [
  ...scriptParts(followed),
  ...runnerParts,
  ...partsByProgram.flatMap(([program, ...rule]) =>
    [...followed.programs].some((one) => program.test(one)) ? [rule] : []
  )
]

export const hasPart = (rules: ReadonlyArray<Rule>, path: string) => rules.some(([name]) => name.test(path))

/** The order of a table's keys means nothing. */
const sorted = (_: string, value: unknown) =>
  Predicate.isRecord(value) && !(value instanceof Date)
    ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
    : value

export const partDiffers = (rules: ReadonlyArray<Rule>, path: string, before: string, after: string) =>
  rules.some(
    ([name, part]) => name.test(path) && JSON.stringify(part(before), sorted) !== JSON.stringify(part(after), sorted)
  )
