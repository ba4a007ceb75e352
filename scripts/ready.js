// Lets `npm start` and `npm test` work on a fresh clone: installs the dependencies if they are missing or stale, and builds.
import { execFileSync } from "node:child_process"
import { statSync } from "node:fs"

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0
const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", process.stderr, process.stderr] })

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  run("npm", "ci", "--include=dev", "--ignore-scripts")
}
run(process.execPath, "scripts/build.js")
