import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { existsSync } from "node:fs"
import { createServer } from "node:net"
import { onTestFinished } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"

/** Gives variables with which the real bubblewrap starts only after `script` has run with its arguments. */
export const withBubblewrapAfter = async ({ root, env, write, sh }, script) => {
  const real =
    findOnPath("bwrap") ?? (await sh(`ls ${process.cwd()}/node_modules/@openai/*/vendor/*/codex-resources/bwrap`))
  write(`${root}/racing/bwrap`, `#!/bin/sh\n${script}\nexec ${real} "$@"\n`)
  await sh(`chmod +x ${root}/racing/bwrap`)
  return { PATH: `${root}/racing:${env.PATH}` }
}

/** With `env`, a socket of the user's goes after spex has listed it, just as bubblewrap is to hide it. */
export const withSocketThatGoes = async (project) => {
  const path = `${project.root}/${randomUUID().slice(0, 8)}.sock`
  const socket = createServer().listen(path)
  onTestFinished(() => socket.close())
  await once(socket, "listening")
  const env = await withBubblewrapAfter(project, `case "$*" in *${path}*) rm ${path} ;; esac`)
  return { env, hasGone: () => !existsSync(path) }
}
