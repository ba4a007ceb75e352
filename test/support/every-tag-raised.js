// A reporter that fails a whole run if some error tag was never raised. Mentioning a tag in a test doesn't count.
import { taxonomy } from "../../src/domain/errors/taxonomy.ts"

export class EveryTagRaised {
  onInit(vitest) {
    this.vitest = vitest
  }

  async onTestRunEnd(modules) {
    const tests = modules.flatMap((module) => [...module.children.allTests()])
    const everyFile = await this.vitest.globTestSpecifications()
    if (modules.length < everyFile.length || this.vitest.config.testNamePattern) return
    const raised = new Set(tests.flatMap((test) => test.meta().raised ?? []))
    const missing = Object.keys(taxonomy).filter((tag) => !raised.has(tag))
    if (missing.length === 0) return
    this.vitest.logger.error(`No test made spex raise these errors: ${missing.join(", ")}`)
    process.exitCode = 1
  }
}
