// Two bundled libraries load modules of Node's that they need only for what spex never asks of them: secure or
// compressed sockets, and subcommands that are programs. Each such module is loaded on its first use instead.
const seldomUsed = { ws: ["https", "tls", "zlib"], commander: ["node:child_process"] }

const namespace = "deferred-builtin"

export const deferredBuiltins = {
  name: "deferred-builtins",
  setup: (bundler) => {
    for (const [library, names] of Object.entries(seldomUsed)) {
      bundler.onResolve({ filter: new RegExp(`^(${names.join("|")})$`) }, ({ path, importer }) =>
        importer.includes(`/node_modules/${library}/`) ? { path, namespace } : undefined
      )
    }
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `module.exports = new Proxy({}, { get: (_, name) => process.getBuiltinModule("${path}")[name] })`
    }))
  }
}
