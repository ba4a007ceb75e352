const outputFolder =
  /\/(dist|build|out|target|bin|obj|_build|coverage|htmlcov|node_modules|__pycache__|[^/]+\.egg-info|\.(next|nuxt|svelte-kit|turbo|gradle|build|venv|tox|\w*_?cache|nyc_output))\//
const outputFile = /\.(o|a|so|d|dylib|dll|exe|out|obj|class|jar|pyc|wasm|beam|rlib|map|tsbuildinfo|d\.ts|coverage|log)$/

/** Whether an ignored file is what a compiler or a test run makes again. A program with no ending to its name is. */
export const isBuildOutput = (path: string, isExecutable: boolean) =>
  outputFolder.test(`/${path}`) || outputFile.test(path) || (isExecutable && /(^|\/)[^./]+$/.test(path))
