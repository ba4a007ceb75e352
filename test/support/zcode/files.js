import { existsSync, readFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { parseEnv } from "node:util"

export const inHome = (...parts) => join(homedir(), ".zcode", ...parts)

export function readText(path) {
  try {
    return readFileSync(path, "utf8")
  } catch {
    return undefined
  }
}

/** Plain JSON only. z-code treats a file it can't parse as a missing one and tells only its log. */
export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, "utf8"))
  } catch {
    return undefined
  }
}

const ancestors = (dir) => (dirname(dir) === dir ? [dir] : [dir, ...ancestors(dirname(dir))])

/** The nearest such file up to the first `.git`, so a linked worktree sees nothing of its main checkout. */
export function findInProject(cwd, name) {
  for (const dir of ancestors(cwd)) {
    if (existsSync(join(dir, name))) return join(dir, name)
    if (existsSync(join(dir, ".git"))) break
  }
  return undefined
}

export function readInstructions(cwd) {
  return [inHome("AGENTS.md"), findInProject(cwd, "AGENTS.md")]
    .filter((path) => path && existsSync(path))
    .map((path) => `Instructions from ${path}:\n${readFileSync(path).toString("utf8", 0, 100 * 1024)}`)
}

/** Unlike every other project lookup, this one climbs past the git root. */
export function loadDotenv(cwd) {
  const found = ancestors(cwd)
    .map((dir) => readText(join(dir, ".env")))
    .find((text) => text !== undefined)
  for (const [name, value] of Object.entries(parseEnv(found ?? ""))) process.env[name] ??= value
}
