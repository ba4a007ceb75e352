/** What must hold of the user's repository after a chaos run. `sh` runs a script there, and rejects if it fails. */
import { marksIn } from "./workers.js"

const linesOf = (text) => text.split("\n").filter(Boolean)

export const auditObjects = (sh) =>
  sh("git fsck --full --strict --no-dangling --no-progress 2>&1 || echo failed").then((output) =>
    linesOf(output).map((line) => `git fsck: ${line}`)
  )

/**
 * Each commit that spex has moved the base to since `start` passes the check, which is run again here, and has nothing
 * that was held or turned down, unless the user `merged` that session. Each commit that the base gained is a worker's
 * or the user's, or merges such commits.
 */
export const auditBase = async (sh, start, merged) => {
  const [faults, unreviewed] = [[], new Set()]
  const tips = await sh("git log -1 --format='%H %s' main; git log -g --format='%H %s' main")
  const earlier = linesOf(await sh(`git rev-list ${start}`))
  for (const [tip, author] of [...new Set(linesOf(tips))].map((line) => line.split(" "))) {
    if (author === "user:" || earlier.includes(tip)) continue
    const output = await sh(`tree=$(mktemp -d); trap 'rm -rf "$tree"' EXIT; git clone -qsn . "$tree"; cd "$tree"
      git checkout -q ${tip}; if sh check.sh verdict; then echo passed; fi; git grep -ho 'unreviewed-[0-9a-f-]\\{36\\}' || true`)
    if (!output.startsWith("passed")) faults.push(`the base stood at ${tip}, which fails the check`)
    for (const [, id] of output.matchAll(/unreviewed-(\S+)/g)) if (!merged.has(id)) unreviewed.add(id)
  }
  const gained = linesOf(await sh(`git log --no-merges --invert-grep --grep='^user: ' --format='%H %s' ${start}..main`))
  return [
    ...faults,
    ...[...unreviewed].map((id) => `${id} landed by itself what was held or turned down`),
    ...gained.filter((line) => marksIn(line).size === 0).map((line) => `no session made ${line}`)
  ]
}

export const auditWork = async (sh, marks) => {
  const reachable = marksIn(await sh("git log --all --format=%s"))
  return marks.filter((mark) => !reachable.has(mark)).map((mark) => `the commit or stash ${mark} is unreachable`)
}
