import { runInNewContext } from "node:vm"
import { build } from "esbuild"
import { expect, it } from "vitest"
import { withDeferredConstants } from "../scripts/lib/deferred-constants.js"

/** Bundles these modules as the build does, runs the first, and gives what they have passed to `note`. */
const notesFrom = async (modules) => {
  const inMemory = (bundler) => {
    bundler.onResolve({ filter: /./ }, ({ path }) => ({ path: `${process.cwd()}/${path}` }))
    bundler.onLoad({ filter: /./ }, ({ path }) => ({ contents: modules[path.slice(process.cwd().length + 1)] }))
  }
  const { outputFiles } = await build({
    entryPoints: Object.keys(modules).slice(0, 1),
    bundle: true,
    write: false,
    format: "cjs",
    supported: { "dynamic-import": false },
    banner: { js: "(function(note){" },
    footer: { js: "\n})" },
    plugins: [{ name: "in-memory", setup: inMemory }]
  })
  const notes = []
  runInNewContext(withDeferredConstants(outputFiles[0].text))((text) => notes.push(text))
  await new Promise(setImmediate)
  return notes
}

it.each([
  ["at the start", 'import { unused, used } from "src/parts.ts"; const main = () => { READS }; main()'],
  [
    "on demand",
    'import("src/parts.ts").then((parts) => { const { used } = parts; const unused = () => parts.unused; READS })'
  ]
])("makes a constant once, when it is first read, in a module that is loaded %s", async (_, main) => {
  const notes = await notesFrom({
    "src/main.ts": main.replace("READS", "note(used === used); globalThis.later = () => unused"),
    "src/parts.ts": 'note("loaded"); export const unused = [note("unused")]; export const used = [note("used")]'
  })
  expect(notes).toEqual(["loaded", "used", true])
})

it("leaves a library's constants to be made as it loads", async () => {
  const notes = await notesFrom({
    "src/main.ts": 'import { its } from "node_modules/library.js"; note("main"); globalThis.later = () => its',
    "node_modules/library.js": 'export const its = note("library")'
  })
  expect(notes).toEqual(["library", "main"])
})

it("keeps the meaning of each way to use a name", async () => {
  const notes = await notesFrom({
    "src/main.ts": `
      const size = Number("2"), Base = class { size = 5 }, tag = String.raw, nothing = void note("nothing")
      let count = Number("1"), text = String("a")
      count++
      text += "b"
      const shadowing = (size) => size + 1
      note(JSON.stringify([{ size }, { [size]: 1 }, [7, 8, 9][size], new Base().size, new (class extends Base {})().size]))
      note(JSON.stringify([tag\`\${size}\`, shadowing(10), count, text, nothing, nothing]))`
  })
  expect(notes).toEqual(['[{"size":2},{"2":1},9,5,5]', "nothing", '["2",11,2,"ab",null,null]'])
})
