/** Which files are tests, going by the names that test runners look for. */

const testName = new RegExp(
  [
    String.raw`[._-](test|spec|test-d|e2e|cy)\.\w+$`,
    String.raw`(^|/)tests?[_.-]([^/]*\.)?([cm]?[jt]sx?|py|rb|rs|c|cc|cpp)$`,
    String.raw`[a-z0-9](Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|php|swift)$`,
    String.raw`\.(bats|t|feature)$`
  ].join("|")
)
const code = /\.([cm]?[jt]sx?|py|rb|rs|go|java|kt|scala|groovy|cs|php|swift|c|cc|cpp|exs?|dart|lua|sh|bats|t|feature)$/
const testFolder = /(^|\/)(tests?|__tests?__|spec|e2e|integration[_-]tests?|t)\//i
const fixtureFolder = /(^|\/)(_*(fixtures?|snapshots?|mocks)_*|test-?data|golden)\//i
const helper = /(^|\/)(conftest\.py|__init__\.py|(_?helpers?|_?utils?|support|common|setup)([/.]))/i

/** Data for tests, such as a whole project in miniature. */
export const isFixture = (path: string) => fixtureFolder.test(path)

export const hasTestName = (path: string) => testName.test(path) && code.test(path) && !path.endsWith(".sh")

/** A file that holds test cases. To delete one is to check less. */
export const holdsTests = (path: string) =>
  !isFixture(path) && (hasTestName(path) || (testFolder.test(path) && code.test(path) && !helper.test(path)))

/** Tests, and the helpers, fixtures and snapshots that say what they expect. */
export const belongsToTests = (path: string) =>
  hasTestName(path) || testFolder.test(path) || isFixture(path) || /(\.snap|(^|\/)conftest\.py)$/.test(path)
