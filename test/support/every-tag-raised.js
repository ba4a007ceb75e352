// A reporter that fails a whole run if some error tag was never raised. Mentioning a tag in a test doesn't count.
// Where suites were skipped for want of a program, the tags that are left may be theirs, and are only named.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { taxonomy } from "../../src/domain/errors/index.ts"
import { lacksProgram } from "./raised.js"

const testFiles = () =>
  readdirSync(join(import.meta.dirname, ".."), { recursive: true }).flatMap((path) =>
    path.endsWith(".test.js") ? [join(import.meta.dirname, "..", path)] : []
  )

export class EveryTagRaised {
  onInit(vitest) {
    this.vitest = vitest
  }

  onTestRunEnd(modules) {
    if (this.vitest.config.testNamePattern) return
    // SPEX_TEST_AUDIT names a file through which several runs count as one. A file's latest run is the one that counts.
    const shared = process.env.SPEX_TEST_AUDIT
    const byFile = shared && existsSync(shared) ? JSON.parse(readFileSync(shared, "utf8")) : {}
    for (const { moduleId, children } of modules) {
      const raised = [...new Set([...children.allTests()].flatMap((test) => test.meta().raised ?? []))]
      const labels = [
        ...[...children.allSuites()].map(({ name }) => name),
        ...[...children.allTests()].map((test) => test.result().note)
      ]
      byFile[moduleId] = { raised, lacksProgram: labels.some((label) => label?.includes(lacksProgram)) }
    }
    if (shared) writeFileSync(shared, JSON.stringify(byFile))

    const files = Object.values(byFile)
    if (files.length < testFiles().length) return
    const raised = new Set(files.flatMap((file) => file.raised))
    const missing = Object.keys(taxonomy).filter((tag) => !raised.has(tag))
    if (missing.length === 0) return
    if (files.some((file) => file.lacksProgram)) {
      return this.vitest.logger.log(
        `Some suites were skipped, and no other test raised these errors: ${missing.join(", ")}`
      )
    }
    this.vitest.logger.error(`No test made spex raise these errors: ${missing.join(", ")}`)
    process.exitCode = 1
  }
}
