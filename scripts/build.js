// Builds dist/: the binary, its bundles, the dashboard's page and the notices of the libraries in them.
// With --library, also the library and its type declarations.
import { execFileSync } from "node:child_process"
import { createHash } from "node:crypto"
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { fileURLToPath } from "node:url"
import { build, transform } from "esbuild"
import { deferredBuiltins } from "./lib/deferred-builtins.js"
import { withDeferredConstants } from "./lib/deferred-constants.js"
import { directImports } from "./lib/direct-imports.js"
import { noticesFor } from "./lib/notices.js"

process.chdir(fileURLToPath(new URL("..", import.meta.url)))
const dist = "dist"

const common = {
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20.19",
  minify: true,
  metafile: true,
  mainFields: ["module", "main"],
  // Optional native helpers of ws, which it does without.
  external: ["bufferutil", "utf-8-validate"],
  plugins: [directImports, deferredBuiltins],
  outdir: dist,
  outExtension: { ".js": ".cjs" },
  logLevel: "warning"
}

/** The binary reads such a bundle as Latin-1 and calls it as a function, with a code cache. */
const cached = async (options) => {
  const built = await build({
    ...common,
    banner: { js: "(function(require,__dirname){" },
    footer: { js: "\n})" },
    supported: { "dynamic-import": false },
    minify: false,
    write: false,
    ...options
  })
  const [{ path, text }] = built.outputFiles
  // On its own, the function would be dropped as unused.
  const { code } = await transform(`f=${withDeferredConstants(text)}`, { minify: true, target: common.target })
  writeFileSync(path, code.slice("f=".length))
  return built
}
/** The same program, without those folders of src that only other commands need. */
const program = (name, ...leftOut) =>
  cached({
    entryPoints: { [name]: "src/cli/main.ts" },
    external: [...common.external, ...leftOut.map((folder) => `../../${folder}/*`)]
  })

mkdirSync(dist, { recursive: true })
const bundles = await Promise.all([
  program("cli", "dashboard", "mcp"),
  // A hook uses neither of these, and Node sets each up as soon as Effect looks at it.
  cached({
    entryPoints: { hook: "src/cli/hook.ts" },
    define: { "process.stdout": "undefined", performance: "undefined" }
  }),
  program("dashboard", "mcp"),
  program("mcp", "dashboard"),
  build({
    entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((name) => `src/dashboard/ui/${name}`),
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    minify: true,
    metafile: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    outdir: `${dist}/ui`,
    logLevel: "warning"
  })
])

const hash = createHash("sha256")
for (const name of ["cli", "hook", "dashboard", "mcp"]) hash.update(readFileSync(`${dist}/${name}.cjs`))
const binary = await build({
  ...common,
  entryPoints: { spex: "src/cli/bin.ts" },
  banner: { js: "#!/usr/bin/env node" },
  define: { BUILD: JSON.stringify(hash.digest("hex").slice(0, 12)) }
})
chmodSync(`${dist}/spex.cjs`, 0o755)
writeFileSync(`${dist}/THIRD-PARTY-NOTICES.txt`, noticesFor([...bundles, binary].map(({ metafile }) => metafile)))

if (process.argv.includes("--library")) {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc")
  execFileSync(process.execPath, [tsc, "--project", "tsconfig.library.json"], { stdio: "inherit" })
}
