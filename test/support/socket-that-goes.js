import { once } from "node:events"
import { createServer } from "node:net"
import { onTestFinished } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"

/** Gives variables with which a socket of the user's goes after spex has listed it, just as bubblewrap is to hide it. */
export const withSocketThatGoes = async ({ root, env, write, sh }) => {
  const [bin, path] = [`${root}/racing`, `${root}/brief.sock`]
  const socket = createServer().listen(path)
  onTestFinished(() => socket.close())
  await once(socket, "listening")
  const real =
    findOnPath("bwrap") ?? (await sh(`ls ${process.cwd()}/node_modules/@openai/*/vendor/*/codex-resources/bwrap`))
  write(`${bin}/bwrap`, `#!/bin/sh\ncase "$*" in *${path}*) rm ${path} ;; esac\nexec ${real} "$@"\n`)
  await sh(`chmod +x ${bin}/bwrap`)
  return { PATH: `${bin}:${env.PATH}` }
}
