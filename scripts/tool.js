// Runs a script that imports spex's TypeScript source: `node scripts/tool.js bench/main.js [arguments]`.
import { fileURLToPath, pathToFileURL } from "node:url"
import { build } from "esbuild"

process.chdir(fileURLToPath(new URL("..", import.meta.url)))
const [script] = process.argv.splice(2, 1)
const outfile = `.scratch/${script.replaceAll("/", "-")}`
await build({
  entryPoints: [`scripts/${script}`],
  outfile,
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm"
})
await import(pathToFileURL(outfile))
