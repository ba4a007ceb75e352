import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import * as errors from "../../src/domain/errors/index.ts"

const root = join(import.meta.dirname, "../..")
const { taxonomy } = errors
const retryWords = { never: "no", soon: "soon", withBackoff: "backoff", afterResume: "resume" }
const tags = Object.keys(taxonomy)

describe("the taxonomy", () => {
  it("has a class for each row, under the row's own tag", () => {
    const classes = Object.entries(errors).filter(([, one]) => one.prototype instanceof Error)
    expect(classes.map(([name, Failure]) => [name, new Failure({})._tag]).sort()).toEqual(
      tags.map((tag) => [tag, tag]).sort()
    )
  })

  it("gives a message a cause and then the remedy, with the session filled in", () => {
    expect(new errors.SessionStopped({ sessionId: "3fa9c1ff" }).message).toBe(
      'Session 3fa9c1 is stopped. Run "spex session resume 3fa9c1" first.'
    )
  })

  it("is the table in docs/errors.md, which `npx vitest run errors -u` rewrites", async () => {
    const file = join(root, "docs/errors.md")
    const rows = Object.entries(taxonomy).map(
      ([tag, { exitCode, retried, record, remedy }]) =>
        `| \`${tag}\` | ${exitCode} | ${retryWords[retried]} | ${record} | ${remedy} |\n`
    )
    await expect(readFileSync(file, "utf8").replace(/^\| `[A-Z].*\n/gm, "") + rows.join("")).toMatchFileSnapshot(file)
  })
})
