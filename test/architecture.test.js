import { readdirSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { build } from "esbuild"
import { describe, expect, it } from "vitest"
import { directImportsIn } from "../scripts/lib/direct-imports.js"
import { version } from "../src/domain/version.ts"
import { registry } from "../src/harnesses/registry.ts"

const src = join(import.meta.dirname, "../src")
/** Codex's client and its fake are layers and a contract in all but their place, which is with the rest of Codex. */
const folderOf = (path) => {
  if (path === "harnesses/codex/client/contract.ts") return "services"
  return /^harnesses\/codex\/(client|fake)\b/.test(path) ? "layers" : path.split("/")[0]
}
const sources = readdirSync(src, { recursive: true })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, folder: folderOf(path), text: readFileSync(join(src, path), "utf8") }))
  // A program that spex writes out for an agent has imports of its own.
  .map((source) => ({ ...source, text: source.text.replace(/`\/\/ Written by spex.*`/s, "") }))

const pathsOf = (holds) => sources.filter(holds).map(({ path }) => path)

/** Each import as the folder of src, or the package, that it names. */
const importsOf = ({ path, text }) =>
  [...text.matchAll(/(?:\bfrom |\bimport\(|^import )"([^" ]+)"/gm)].map(([, target]) =>
    target.startsWith(".") ? folderOf(join(dirname(path), target)) : target.replace(/^(node:|effect\b).*/, "$1")
  )

const pure = ["effect", "domain"]
const mayImport = {
  domain: pure,
  formats: [...pure, "formats", "jsonc-parser", "yaml", "smol-toml", "picomatch", "markdown-it"],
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

/** The files of src that a file imports, types included. */
const filesImportedBy = ({ path, text }) =>
  [...text.matchAll(/(?:\bfrom |\bimport\()"(\.[^" ]+)"/g)].map(([, target]) => join(dirname(path), target))

/** The groups that lead back to themselves through imports. */
const inCycles = (groupOf) => {
  const edges = new Map()
  for (const source of sources) {
    const from = groupOf(source.path)
    edges.set(from, [
      ...(edges.get(from) ?? []),
      ...filesImportedBy(source)
        .map(groupOf)
        .filter((to) => to !== from)
    ])
  }
  return [...edges.keys()].filter((start) => {
    const reached = new Set(edges.get(start))
    for (const group of reached) for (const next of edges.get(group) ?? []) reached.add(next)
    return reached.has(start)
  })
}

describe("the layout", () => {
  it("has no cycle of imports, among files or among the folders of programs", () => {
    expect(inCycles((path) => path)).toEqual([])
    expect(inCycles((path) => /^programs\/[^/]+/.exec(path)?.[0] ?? path)).toEqual([])
  })

  it("changes a record only by the domain's named transitions, and never from a driver", () => {
    expect(pathsOf(({ folder, text }) => folder !== "domain" && /\bamend(With)?\b.* from "/.test(text))).toEqual([])
    expect(pathsOf(({ folder, text }) => folder === "harnesses" && /\.(update|publish|create)\(/.test(text))).toEqual(
      []
    )
  })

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
      sources
        .filter(({ path, text }) => !path.startsWith("harnesses/") && named.test(text.replace(/"\.[^" ]+"/g, "")))
        .map(({ path }) => path)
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
