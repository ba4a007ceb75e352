import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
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
