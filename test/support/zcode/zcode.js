#!/usr/bin/env node
// A stand-in for z-code 4.0.0 (zai-org/ZCode), written from its source and never compared with a running copy.
// It has no TUI, login, project-hook trust or `v4/command`, and fails when asked for them.
import { serve } from "./app-server.js"
import { parseArguments } from "./arguments.js"
import { exit } from "./processes.js"
import { runPrompt } from "./prompt.js"

const VERSION = "0.18.0"
const USAGE = "Usage: zcode [--prompt <text> | doctor | app-server --stdio] [options]"

// Like the real CLI, so that neither the script's path nor its arguments show in the process table.
process.title = "zcode-cli"
for (const name of Object.keys(process.env)) {
  if (name === "NODE_ENV" || name.startsWith("OTEL_")) delete process.env[name]
}

function doctor({ cwd, format }) {
  const { arch, execPath, platform, title, versions } = process
  const report = {
    cli: { name: "zcode", processName: title, version: VERSION },
    runtime: { arch, cwd, execPath, node: versions.node, platform, processTitle: title, sea: false },
    packaging: { default: "node-bundle", sea: "optional" }
  }
  console.log(format === "text" ? `zcode doctor\nversion: ${VERSION}` : JSON.stringify(report, null, 2))
}

async function main() {
  const options = parseArguments(process.argv.slice(2))
  if (options.help) return console.log(USAGE)
  if (options.version) return console.log(VERSION)
  if (options.prompt !== undefined) return runPrompt(options)
  if (options.command === "doctor") return doctor(options)
  if (options.command === "app-server") return serve()
  throw new Error(`The stand-in has no "${options.command}" command.\n${USAGE}`)
}

main().then(
  () => exit(0),
  (error) => {
    console.error(`Error: ${error.message}`)
    return exit(1)
  }
)
