import { channelVariable } from "../../domain/variables.ts"

/**
 * Runs inside OpenCode, for what the protocol leaves out: each call's tokens, a failure's status, and a reason for a denied
 * edit. OpenCode's file tools follow links and are outside the second sandbox, so it also keeps them from the `guarded` paths.
 */
export const openCodePlugin = (guarded: ReadonlyArray<string>, exempt: string) => `// Written by spex, version 1.
import { lstatSync, openSync, readlinkSync } from "node:fs"
import { connect } from "node:net"
import { basename, dirname, join, resolve } from "node:path"

const [guarded, exempt] = ${JSON.stringify([guarded, exempt])}
const isInside = (path, folder) => (path + "/").startsWith(folder.replace(/\\/?$/, "/"))

/** Resolves links, also one that leads nowhere yet, and refuses a path that passes through a guarded one. */
const follow = (path, hops = 0) => {
  if (path === "/") return path
  const here = join(follow(dirname(path), hops), basename(path))
  if (hops > 40 || (guarded.some((one) => isInside(here, one)) && !isInside(here, exempt) && !isInside(exempt, here))) refuse(path)
  if (!lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink()) return here
  const target = readlinkSync(here)
  return follow(target.startsWith("/") ? target : dirname(here) + "/" + target, hops + 1)
}
const refuse = (path) => {
  throw new Error(path + " is closed to this session's tools.")
}

const report = (params) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method: "_spex/report", params }) + "\\n")

// The socket's own path may be too long to connect to.
const folder = openSync(process.env.${channelVariable}, "r")
const askGate = (edits) =>
  new Promise((answered, failed) => {
    const [parts, socket] = [[], connect("/proc/self/fd/" + folder + "/socket")]
    socket.on("data", (part) => parts.push(part)).on("end", () => answered(Buffer.concat(parts).toString())).on("error", failed)
    socket.on("connect", () => socket.write(JSON.stringify(edits) + "\\0"))
  })

export const Spex = async ({ directory }) => ({
  event: ({ event: { properties: { part, error, status } = {} } }) => {
    if (part?.type === "step-finish") {
      const { input, output, reasoning, cache } = part.tokens
      const [inputTokens, outputTokens] = [input + cache.read + cache.write, output + reasoning]
      report({ id: part.id, usage: { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens, cachedTokens: cache.read } })
    }
    if (error?.data?.statusCode) report({ status: error.data.statusCode })
    if (status?.type === "retry") report({ retrying: status.message })
  },
  "tool.execute.before": async ({ tool }, { args }) => {
    const patched = [...String(args.patchText ?? "").matchAll(/^\\s*\\*\\*\\* (?:\\w+ File|Move to):(.+)$/gm)].map(([, path]) => path.trim())
    const paths = [args.filePath, args.path, ...patched].filter((path) => typeof path === "string")
    const isEdit = /^(edit|multiedit|write|apply_patch)$/.test(tool)
    for (const path of paths.flatMap((one) => [resolve(directory, one), one.startsWith("/") ? one : directory + "/" + one])) {
      const real = follow(path)
      if (guarded.some((one) => isInside(one, real) || (isInside(real, one) && (isEdit || !isInside(real, exempt))))) refuse(path)
    }
    const denial = isEdit && (await askGate(paths))
    if (denial) throw new Error(denial)
  }
})
`
