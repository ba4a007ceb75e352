/** What the sandbox and its warm cache add to an install and a test run. */
import { findOnPath } from "../../src/layers/process/processes.ts"
import { npmPackage, startServer } from "../../test/support/registry.js"
import { openWorld } from "../lib/world.js"
import { interleave, timeRun } from "./measure.js"

const filesInPackage = 30

export const installs = { npm: "npm ci", pnpm: "pnpm install --frozen-lockfile" }

/** Each test file loads every tenth package, in a process of its own. */
const projectFiles = (names, tests) => ({
  "package.json": JSON.stringify({
    scripts: { test: "node --test" },
    dependencies: Object.fromEntries(names.map((name) => [name, "1.0.0"]))
  }),
  ".gitignore": "node_modules/\n",
  ...Object.fromEntries(
    Array.from({ length: tests }, (_, test) => [
      `test/${test}.test.js`,
      names.flatMap((name, index) => (index % 10 === test % 10 ? [`require("${name}")\n`] : [])).join("")
    ])
  )
})

const packageFiles = (name) => {
  const parts = Array.from({ length: filesInPackage - 2 }, (_, part) => `part-${part}.js`)
  return {
    "index.js": parts.map((part) => `require("./${part}")\n`).join(""),
    ...Object.fromEntries(parts.map((part) => [part, `module.exports = "${`${name} ${part} `.repeat(200)}"\n`]))
  }
}

/**
 * Milliseconds for `spex check`, and for the same two commands in the checkout. Each starts with a warm cache and no
 * `node_modules`, and ends by deleting what it installed. Null if the manager isn't installed.
 */
export const timeCheck = async (entry, rounds, { manager, packages, tests }) => {
  const program = findOnPath(manager)
  if (program === undefined) return null
  const [world, registry] = [await openWorld(entry, ""), await startServer()]
  try {
    const { repo, home, env } = world
    env.PATH = `${program.slice(0, program.lastIndexOf("/"))}:${env.PATH}`
    const names = Array.from({ length: packages }, (_, index) => `package-${index}`)
    for (const name of names) Object.assign(registry.pages, npmPackage(registry.url, name, packageFiles(name)))
    world.write(`${home}/.npmrc`, `registry=${registry.url}/npm/\naudit=false\nfund=false\nupdate-notifier=false\n`)
    for (const [path, text] of Object.entries(projectFiles(names, tests))) world.write(`${repo}/${path}`, text)
    const commands = { setup: installs[manager], check: `${manager} test` }
    world.write(`${repo}/spex.json`, JSON.stringify(commands))
    await world.sh(`${manager} install; rm -r node_modules; git add -A; git commit -qm 'Add the project'`)
    const quietly = (script) => timeRun(["sh", "-c", `(${script}) >/dev/null 2>&1`], { cwd: repo, env })
    return await interleave(rounds, {
      shell: () => quietly(`${commands.setup} && ${commands.check} && rm -r node_modules`),
      spex: () => quietly(`node ${entry} check`)
    })
  } finally {
    registry.close()
    await world.close()
  }
}
