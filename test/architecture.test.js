import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { build } from "esbuild"
import { describe, expect, it } from "vitest"
import { directImportsIn } from "../scripts/lib/direct-imports.js"
import { version } from "../src/domain/version.ts"
import { registry } from "../src/harnesses/registry.ts"

const src = join(import.meta.dirname, "../src")
const sources = readdirSync(src, { recursive: true })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, folder: path.split("/")[0], text: readFileSync(join(src, path), "utf8") }))

const pathsOf = (holds) => sources.filter(holds).map(({ path }) => path)

/** Each import as the folder of src, or the package, that it names. */
const importsOf = ({ path, text }) =>
  [...text.matchAll(/(?:\bfrom |\bimport\(|^import )"([^" ]+)"/gm)].map(([, target]) =>
    target.startsWith(".")
      ? relative(src, join(src, dirname(path), target)).split("/")[0]
      : target.replace(/^(node:|effect\b).*/, "$1")
  )

const pure = ["effect", "domain"]
const mayImport = {
  domain: pure,
  formats: [...pure, "formats", "jsonc-parser", "yaml", "smol-toml", "picomatch"],
  services: [...pure, "services"],
  layers: [
    ...pure,
    "services",
    "formats",
    "layers",
    "node:",
    "ws",
    "image-dimensions",
    "proxy-chain",
    "proxy-from-env",
    "@effect/platform-node"
  ],
  harnesses: [...pure, "services", "formats", "harnesses"],
  programs: [...pure, "services", "formats", "programs"]
}

describe("the layout", () => {
  it.each(Object.entries(mayImport))("%s imports only what it may", (folder, allowed) => {
    const files = sources.filter((source) => source.folder === folder)
    expect(files.length).toBeGreaterThan(0)
    expect(
      files.flatMap((file) =>
        importsOf(file).flatMap((target) => (allowed.includes(target) ? [] : `${file.path}: ${target}`))
      )
    ).toEqual([])
  })

  it("leaves files, sockets and processes to the layers, apart from the binary's own loader", () => {
    const reaching = sources.filter(
      ({ folder, text }) => folder !== "layers" && /"(node:(fs|net|http|child_process)\b.*|ws)"/.test(text)
    )
    expect(reaching.map(({ path }) => path)).toEqual(["cli/bin.ts"])
  })

  it("names no harness id outside src/harnesses", () => {
    const named = new RegExp(`\\b(${registry.rows.map(({ id }) => id).join("|")})\\b`)
    expect(
      sources.filter(({ folder, text }) => folder !== "harnesses" && named.test(text)).map(({ path }) => path)
    ).toEqual([])
  })

  it("names no agent in a program, whatever the letter case, and keeps the Codex server out of them", () => {
    const named = /codex|z-?code|claude|app-?server/i
    expect(pathsOf(({ folder, text }) => folder === "programs" && named.test(text))).toEqual([])
  })

  it("starts child processes in one place", () => {
    expect(pathsOf(({ text }) => /"node:child_process"/.test(text))).toEqual(["layers/node/child.ts"])
  })

  it("logs each failure that it goes on after", () => {
    expect(pathsOf(({ text }) => /Effect\.ignore\b/.test(text))).toEqual([])
  })

  it("reads every field of a row somewhere outside the rows", () => {
    const parts = registry.rows.flatMap((row) => [row, row.surface, row.driver, row.driver.capabilities])
    const readers = sources.filter(({ folder }) => folder !== "harnesses" && folder !== "services")
    const isRead = (field) => {
      const use = new RegExp(`\\.${field}\\b|[{,]\\s*${field}\\b[^{}]*\\}\\)? =`)
      return readers.some(({ text }) => use.test(text))
    }
    expect([...new Set(parts.flatMap(Object.keys))].filter((field) => !isRead(field))).toEqual([])
  })

  it("composes codex-headless from codex, replacing only how it runs", () => {
    const [codex, headless] = ["codex", "codex-headless"].map((id) => registry.rows.find((row) => row.id === id))
    expect(
      Object.keys(codex)
        .filter((key) => codex[key] !== headless[key])
        .sort()
    ).toEqual(["driver", "headless", "id", "launchOneShot", "resumeArg"])
    expect([headless.headless, headless.launchOneShot, headless.resumeArg("thread")]).toEqual([true, true, []])
    expect(headless.driver.server).toBe(codex.driver.server)
  })

  it("builds an import of a function from effect, beside one of a module", async () => {
    const contents = directImportsIn(
      'import { Option, pipe, type Scope } from "effect"\nexport default pipe(1, Option.some)'
    )
    const { outputFiles } = await build({
      stdin: { contents, loader: "ts", resolveDir: src },
      bundle: true,
      write: false,
      format: "esm"
    })
    const built = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)
    expect(built.default).toMatchObject({ _tag: "Some", value: 1 })
  })

  it("reports the package's version", () => {
    expect(version).toBe(JSON.parse(readFileSync(join(src, "../package.json"), "utf8")).version)
  })
})
