import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { expect, it, onTestFinished } from "vitest"
import { noticesFor } from "../scripts/lib/notices.js"

it("ships the whole licence of each package that the source imports, and of what those import", () => {
  const notices = readFileSync("dist/THIRD-PARTY-NOTICES.txt", "utf8")
  const imported = readdirSync("src", { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) => [
      ...readFileSync(`src/${file}`, "utf8").matchAll(/^import (?!type )[^"]*"((?:@[\w-]+\/)?[\w-]+)["/]/gm)
    ])
    .map(([, name]) => name)
  expect(imported).toEqual(expect.arrayContaining(["effect", "preact"]))
  for (const name of new Set([...imported, "highlight.js"])) {
    const licence = readdirSync(`node_modules/${name}`).find((file) => /^licen[cs]e/i.test(file))
    const section = notices.split("=".repeat(80)).find((text) => text.startsWith(`\n${name} `))
    expect(section, name).toContain(readFileSync(`node_modules/${name}/${licence}`, "utf8").trim())
  }
})

it("fails the build if a package with no licence file leaves code in a bundle", () => {
  const root = mkdtempSync(`${tmpdir()}/spex-`)
  onTestFinished(() => rmSync(root, { recursive: true }))
  const folder = `${root}/node_modules/outer/node_modules/@scope/inner`
  mkdirSync(folder, { recursive: true })
  writeFileSync(`${folder}/package.json`, '{ "name": "@scope/inner", "version": "1.0.0" }')
  const built = (bytesInOutput) => [{ outputs: { out: { inputs: { [`${folder}/lib/a.js`]: { bytesInOutput } } } } }]
  expect(noticesFor(built(0))).not.toContain("inner")
  expect(() => noticesFor(built(1))).toThrow("@scope/inner is bundled")
})
