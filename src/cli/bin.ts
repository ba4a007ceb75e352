/**
 * The `spex` binary. Start-up is most of a command's cost, so this loads one bundle, for hooks, the dashboard, `mcp` or
 * for everything else, with V8's compiled code from that command's last run.
 */
import * as fs from "node:fs"
import { Script } from "node:vm"
import { codeCacheName } from "../domain/code-cache.ts"
import { commandWords } from "./command-words.ts"

/** A hash of the bundles, set by the build. */
declare const BUILD: string

const words = commandWords(process.argv.slice(2))
const [group = "", command = "", , event = ""] = words
const isHook = group === "internal" && command === "hook"
const isDashboard = (group === "internal" ? command : group) === "dashboard"
const bundle = `${__dirname}/${isHook ? "hook" : isDashboard ? "dashboard" : group === "mcp" ? group : "cli"}.cjs`

const { SPEX_HOME, XDG_STATE_HOME, HOME, SPEX_DEBUG } = process.env

// Effect captures a stack trace for each named step, and reading the first one makes V8 count the bundle's lines.
if (!SPEX_DEBUG) Error.stackTraceLimit = 0

const folder = `${SPEX_HOME || `${XDG_STATE_HOME || `${HOME}/.local/state`}/spex`}/cache`
const build = `${BUILD}-${process.version}`
const name = (isHook ? event : ["session", "internal"].includes(group) ? command : group)
  .replace(/[^\w-]/g, "")
  .slice(0, 20)
/** A worker's commands run in its sandbox, where no cache can be written, so they use the cache of `new`. */
const borrows = name === "done" || name === "ask" || name === "verdict"
const cache = `${folder}/${build}.${borrows ? "new" : name}`

/** The cache only saves time. It may be missing, or read-only as it is in a sandbox. */
const attempt = <A>(action: () => A) => {
  try {
    return action()
  } catch {
    return undefined
  }
}

const cachedData = cache.startsWith("/") ? attempt(() => fs.readFileSync(cache)) : undefined
const script = new Script(fs.readFileSync(bundle, "latin1"), { filename: bundle, ...(cachedData && { cachedData }) })

if (!borrows && (cachedData === undefined || script.cachedDataRejected)) {
  // The cache is written at exit, so that it holds every function that the command ran. Its folder exists once spex is
  // set up.
  process.on("exit", (code) =>
    attempt(() => {
      if (code !== 0 || !cache.startsWith("/")) return
      for (const old of fs.readdirSync(folder)) {
        if (codeCacheName.test(old) && !old.startsWith(build)) fs.rmSync(`${folder}/${old}`, { force: true })
      }
      fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData(), { flush: true })
      fs.renameSync(`${cache}.${process.pid}`, cache)
    })
  )
}

script.runInThisContext()(require, __dirname)
