/** An agent that has no sandbox of its own runs inside spex's, and each of its commands inside a second one. */

import * as fs from "node:fs"
import { createServer } from "node:net"
import { dirname, join } from "node:path"
import { Effect, FiberSet } from "effect"
import { FileFailed, NoCheckSandbox } from "../../domain/errors/index.ts"
import { limits } from "../../domain/limits.ts"
import { shellWord } from "../../domain/naming.ts"
import { hostVariables, isInside, type SandboxPolicy, shownInHidden } from "../../domain/sandbox/policy.ts"
import { secretsIn } from "../../domain/sandbox/secrets.ts"
import { scriptsFolder } from "../../domain/state-paths.ts"
import { channelVariable } from "../../domain/variables.ts"
import type { AgentRights, OpenSandbox } from "../../services/index.ts"
import { realPath } from "../files.ts"
import { makePrivateFolder, onFile, writeIfChanged } from "../node/disk.ts"
import { neutralEnvironment } from "../node/environment.ts"
import { open, openNetwork, type Surroundings, scratchFor } from "./open.ts"
import { socketPath } from "./port-relay.ts"
import { findBackend } from "./proof.ts"

/** A connection carries one request, which ends with a NUL, and its reply. */
const serveChannel = (folder: string, answer: AgentRights["answer"]) =>
  Effect.gen(function* () {
    const run = yield* FiberSet.makeRuntimePromise()
    const server = createServer((client) => {
      let request = ""
      client.on("error", () => {})
      client.setEncoding("utf8").on("data", (part: string) => {
        request += part
        if (request.length > limits.hookPayloadBytes) client.destroy()
        else if (part.endsWith("\0"))
          run(answer(request.slice(0, -1))).then(
            (reply) => client.end(reply),
            () => client.destroy()
          )
      })
    })
    const path = process.platform === "linux" ? yield* socketPath(folder, "socket") : join(folder, "socket")
    yield* Effect.acquireRelease(
      Effect.async<void, FileFailed>((resume) => {
        server.on("error", (cause) => resume(new FileFailed({ path: folder, detail: cause.message, cause })))
        server.listen(path, () => resume(Effect.void))
      }),
      () => Effect.sync(() => server.close())
    )
  })

/** The links are made from inside, since the agent may have swapped a folder of its state for a link to anywhere. */
const linkingScript = (state: string, links: ReadonlyArray<readonly [name: string, target: string]>) => {
  const places = links.map(([name, target]) => [join(state, name), target] as const)
  const folders = [...new Set([state, ...places.map(([path]) => dirname(path))])]
  return [
    `mkdir -p ${folders.map(shellWord).join(" ")}`,
    ...places.map(
      ([path, target]) =>
        `[ ${shellWord(path)} -ef ${shellWord(target)} ] || ln -sfn ${shellWord(target)} ${shellWord(path)}`
    )
  ].join("; ")
}

const exporting = (variables: Readonly<Record<string, string | undefined>>) =>
  Object.entries(variables)
    .flatMap(([name, value]) =>
      value !== undefined && /^[a-z_]\w*$/i.test(name) ? [`export ${name}=${shellWord(value)}\n`] : []
    )
    .join("")

/**
 * Writes the programs that enter the commands' sandbox. A command gets spex's environment and none of the agent's, which
 * has the login, and settings that would switch the repository's git hooks off.
 */
const setCommandsApart = (
  surroundings: Surroundings,
  scratch: string,
  policy: SandboxPolicy,
  { programs, variables }: NonNullable<AgentRights["commands"]>,
  agentsAlone: ReadonlyArray<string>
) =>
  Effect.gen(function* () {
    const backend = yield* findBackend(scratch, surroundings.bundled)
    if (backend.encloseAgain === null)
      return yield* new NoCheckSandbox({
        detail: `${backend.program} can't put a command in a second sandbox, as this agent needs`
      })
    const [sockets, entrance] = [join(scratch, "sockets"), join(scratch, "enter.sh")]
    const proxy = yield* openNetwork(backend, sockets, policy)
    const secrets = secretsIn(process.env, policy.keptVariables).map((name) => [name, undefined])
    const environment = neutralEnvironment({
      ...{ ...Object.fromEntries(secrets), PWD: undefined, ...policy.variables, ...proxy.variables, ...variables },
      ...{ TMPDIR: backend.tempOf(policy), SPEX_PROXY_SET: "" }
    })
    const enter = ["/usr/bin/env", "-i", ...backend.encloseAgain(sockets, agentsAlone), "/bin/sh", entrance].map(
      shellWord
    )
    const start = shellWord(`${scriptsFolder(surroundings.home)}/start.sh`)
    yield* onFile(programs, () => {
      // The agent's own git needs no network, whose start would slow it.
      writeIfChanged(entrance, `${exporting(environment)}[ "$1" = git ] || . ${start}\nexec "$@"\n`)
      for (const name of ["bash", "git"])
        writeIfChanged(join(programs, name), `#!/bin/sh\nexec ${enter.join(" ")} ${name} "$@"\n`, 0o700)
    })
    return backend
  })

export const openForAgent = (surroundings: Surroundings, policy: SandboxPolicy, rights: AgentRights) =>
  Effect.gen(function* () {
    const [{ state, commands }, scratch] = [rights, yield* scratchFor(surroundings)]
    const channel = join(scratch, "channel")
    const { links, readable } = yield* onFile(state, () => {
      for (const folder of [state, channel]) makePrivateFolder(folder)
      return {
        links: Object.entries(rights.links).flatMap(([name, path]) =>
          fs.existsSync(path) ? [[name, realPath(path)] as const] : []
        ),
        readable: rights.readable.filter((path) => fs.existsSync(path)).map(realPath)
      }
    })
    yield* serveChannel(channel, rights.answer)

    const isHidden = (path: string) =>
      policy.hidden.some((folder) => isInside(path, folder)) &&
      !shownInHidden(policy).some((one) => isInside(path, one))
    const secret = readable.filter(
      (path) => isHidden(path) && !readable.some((other) => other !== path && isInside(path, other))
    )
    const backend =
      commands && (yield* setCommandsApart(surroundings, scratch, policy, commands, [state, channel, ...secret]))
    const hosts = [...policy.hosts, ...(commands?.modelHosts ?? [])]
    const widened: SandboxPolicy = {
      ...policy,
      hosts,
      hidden: policy.hidden.filter((path) => !readable.includes(path)),
      readable: [
        ...policy.readable,
        ...readable.filter(isHidden),
        scratch,
        ...(commands ? [commands.programs, join(scratch, "sockets/proxy")] : [])
      ],
      writable: [...policy.writable, state, channel],
      keptVariables: [...policy.keptVariables, ...rights.keptVariables],
      // The commands can write the tools' caches, so an agent that is set apart from them loads nothing from there.
      variables: { ...(commands ? hostVariables(hosts) : policy.variables), [channelVariable]: channel }
    }
    const sandbox = yield* open(surroundings, widened, { network: commands === null }, backend ?? undefined)
    const path = commands ? `PATH=${shellWord(commands.programs)}:$PATH\n` : ""
    return {
      ...sandbox,
      confine: (command, ...rest) =>
        sandbox.confine(`${linkingScript(state, links)}\n${exporting(rights.variables)}${path}${command}`, ...rest)
    } satisfies OpenSandbox
  })
