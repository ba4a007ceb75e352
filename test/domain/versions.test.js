import { expect, it } from "vitest"
import { isAtLeast } from "../../src/domain/finding.ts"

it.each([
  ["2.38", "2.38.0", true],
  ["2.9.5", "2.38", false],
  ["2.100.0", "2.38", true],
  ["0.155.0", "0.155.1", false],
  ["0.155.1-alpha.2", "0.155.1", true],
  ["1.0.0", "0.155.1", true]
])("compares %s with a minimum of %s number by number", (version, minimum, isEnough) => {
  expect(isAtLeast(version, minimum)).toBe(isEnough)
})
