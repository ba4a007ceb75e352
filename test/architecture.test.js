import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { describe, expect, it } from "vitest"
import { version } from "../src/domain/version.ts"
import { registry } from "../src/harnesses/registry.ts"

const src = join(import.meta.dirname, "../src")
const sources = readdirSync(src, { recursive: true })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, folder: path.split("/")[0], text: readFileSync(join(src, path), "utf8") }))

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
  formats: [...pure, "formats", "jsonc-parser", "yaml", "picomatch"],
  services: [...pure, "services"],
  layers: [...pure, "services", "formats", "layers", "node:", "ws", "@effect/platform-node"],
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

  it("composes codex-headless from codex, replacing only the runtime half", () => {
    const [codex, headless] = ["codex", "codex-headless"].map((id) => registry.rows.find((row) => row.id === id))
    expect(
      Object.keys(codex)
        .filter((key) => codex[key] !== headless[key])
        .sort()
    ).toEqual(["headless", "id", "launchOneShot", "resumeArg", "runtime"])
    expect([headless.headless, headless.launchOneShot, headless.resumeArg("thread")]).toEqual([true, true, []])
    expect(headless.runtime.channel.settings).toBe(codex.runtime.channel.settings)
  })

  it("reports the package's version", () => {
    expect(version).toBe(JSON.parse(readFileSync(join(src, "../package.json"), "utf8")).version)
  })
})
