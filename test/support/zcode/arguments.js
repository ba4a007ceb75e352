import { realpathSync, statSync } from "node:fs"
import { parseArgs } from "node:util"

const text = { type: "string" }
const flag = { type: "boolean" }
const OPTIONS = {
  prompt: { ...text, short: "p" },
  help: { ...flag, short: "h" },
  version: { ...flag, short: "v" },
  continue: { ...flag, short: "c" },
  cwd: text,
  mode: text,
  resume: text,
  locale: text,
  attach: { ...text, multiple: true },
  "output-format": text,
  "agent-always-background": text,
  json: flag,
  stdio: flag,
  verbose: flag,
  "no-color": flag
}

// z-code lifts this flag out before the strict parser runs, and it swallows every following word up to the next flag.
function liftDisallowedTools(argv) {
  const rest = []
  const lists = []
  const queue = [...argv]
  while (queue.length > 0) {
    const word = queue.shift()
    const match = /^--disallowed(?:-t|T)ools(?:=(.*))?$/.exec(word)
    if (!match) rest.push(word)
    else if (match[1] !== undefined) lists.push(match[1])
    else {
      const nextFlag = queue.findIndex((next) => next.startsWith("-"))
      const names = queue.splice(0, nextFlag < 0 ? queue.length : nextFlag)
      if (names.length === 0) throw new Error(`${word} needs a tool name.`)
      lists.push(...names)
    }
  }
  // `Bash(git *)` is not a command filter: it removes all of Bash.
  const disallowed = lists.flatMap((list) => list.replace(/\([^)]*\)/g, "").split(/[ ,]+/))
  return { rest, disallowed }
}

function choice(name, value, allowed) {
  if (!allowed.includes(value)) throw new Error(`--${name} takes ${allowed.join(", ")}, not "${value}".`)
  return value
}

export function parseArguments(argv) {
  const { rest, disallowed } = liftDisallowedTools(argv)
  const { values, positionals } = parseArgs({ args: rest, options: OPTIONS, allowPositionals: true, strict: true })
  const background = values["agent-always-background"]
  if (background !== undefined && values.prompt === undefined && positionals.length > 0) {
    throw new Error(`--agent-always-background does not apply to ${positionals[0]}.`)
  }
  if (values.continue && values.resume !== undefined) throw new Error("Give either --resume or --continue.")
  const cwd = values.cwd ?? process.cwd()
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`--cwd is not a directory: ${cwd}`)
  const format = values["output-format"] ?? (values.json ? "json" : "text")
  return {
    ...values,
    command: positionals[0] ?? "tui",
    cwd: realpathSync(cwd),
    disallowed,
    mode: choice("mode", values.mode?.toLowerCase() ?? "yolo", ["plan", "build", "edit", "yolo", "guarded"]),
    format: choice("output-format", format, ["text", "json", "stream-json"]),
    alwaysBackground: choice("agent-always-background", background ?? "on", ["on", "off"]) === "on"
  }
}
