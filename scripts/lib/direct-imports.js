// Rewrites two kinds of import that are costly in a bundle. esbuild keeps all of a namespace that comes through a barrel,
// so `{ Effect } from "effect"` becomes a direct import. And it copies each of Node's modules that `import *` names.
import { readFile } from "node:fs/promises"

/** The barrel's capitalised names are its modules. The rest, such as `pipe`, are functions of one module. */
const directImport = (specifier, from) => {
  const [name, local = name] = specifier.split(/\s+as\s+/)
  return /^[A-Z]/.test(name)
    ? `import * as ${local} from "${from}/${name}";`
    : `import { ${specifier} } from "${from}/Function";`
}

export const directImportsIn = (source) =>
  source
    .replace(/^import \* as (\w+) from ("node:\w+")/gm, "const $1 = require($2);")
    .replace(/^import \{([^}]*)\} from "(effect|@effect\/platform|@effect\/platform-node)"/gm, (_, names, from) =>
      names
        .split(",")
        .map((name) => name.trim())
        .filter((name) => name !== "" && !name.startsWith("type "))
        .map((name) => directImport(name, from))
        .join("")
    )

export const directImports = {
  name: "direct-imports",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\/src\/.*\.ts$/ }, async ({ path }) => ({
      loader: "ts",
      contents: directImportsIn(await readFile(path, "utf8"))
    }))
}
