import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"

export const claude = resolve(`node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`)
export const codex = resolve("node_modules/.bin/codex")

const npm = (cwd, ...args) => execFileSync("npm", args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] })

/** A folder outside the checkout that goes when the script ends. */
export const scratch = () => {
  const folder = realpathSync(mkdtempSync("/var/tmp/spex-"))
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }))
  return folder
}

export const pack = (into) =>
  `${into}/${npm(".", "pack", "--silent", "--pack-destination", into).trim().split("\n").at(-1)}`

/** Installs spex into a new project, as a user would, and gives its binary. */
export const install = (folder, ...packages) => {
  mkdirSync(folder, { recursive: true })
  writeFileSync(`${folder}/package.json`, '{ "private": true, "type": "module" }\n')
  npm(folder, "install", "--silent", "--prefer-offline", ...packages)
  return realpathSync(`${folder}/node_modules/.bin/spex`)
}

/** The commits of the releases, by version. */
export const releases = { 0.1: "345e0bc", 0.2: "48aa223" }

/** Builds a release from this repository's history, with today's packages, and gives its binary. */
export const buildRelease = (into, version) => {
  const folder = `${into}/spex-${version}`
  mkdirSync(folder)
  execFileSync("tar", ["-x", "-C", folder], {
    input: execFileSync("git", ["archive", releases[version]], { maxBuffer: 2 ** 28 })
  })
  symlinkSync(resolve("node_modules"), `${folder}/node_modules`)
  execFileSync(process.execPath, ["scripts/build.js"], { cwd: folder })
  return `${folder}/dist/spex.cjs`
}
