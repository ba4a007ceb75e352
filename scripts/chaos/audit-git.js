/** What must hold of the user's repository after a chaos run. `sh` runs a script there, and rejects if it fails. */
import { check, marksIn } from "./workers.js"

const linesOf = (text) => text.split("\n").filter(Boolean)

export const auditObjects = (sh) =>
  sh("git fsck --full --strict --no-dangling --no-progress 2>&1 || echo failed").then((output) =>
    linesOf(output).map((line) => `git fsck: ${line}`)
  )

/**
 * Each commit that the base has stood at since `start` passes the check, which is run again here. Each commit that it
 * gained is a worker's, or merges such commits.
 */
export const auditBase = async (sh, start) => {
  const faults = []
  for (const tip of new Set(linesOf(await sh("git rev-parse main; git log -g --format=%H main")))) {
    const inItsTree = `tree=$(mktemp -d); trap 'rm -rf "$tree"' EXIT; git archive ${tip} | tar -xC "$tree"; cd "$tree"`
    if ((await sh(`${inItsTree}; if ${check}; then echo passed; fi`)) !== "passed")
      faults.push(`the base stood at ${tip}, which fails the check`)
  }
  const gained = linesOf(await sh(`git log --no-merges --format='%H %s' ${start}..main`))
  return [...faults, ...gained.filter((line) => marksIn(line).size === 0).map((line) => `no session made ${line}`)]
}

export const auditWork = async (sh, marks) => {
  const reachable = marksIn(await sh("git log --all --format=%s"))
  return marks.filter((mark) => !reachable.has(mark)).map((mark) => `the commit or stash ${mark} is unreachable`)
}
