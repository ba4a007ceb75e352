import { Effect } from "effect"
import { InSandbox } from "../domain/errors/index.ts"
import { runVariable } from "../domain/variables.ts"
import { registry } from "../harnesses/registry.ts"
import { firstProgram, isReadOnly } from "../layers/process/confinement.ts"
import { Installation } from "../services/index.ts"

/** These commands read and write only the working tree. */
export const worksInSandbox = /^(spec |session (done|ask|verdict)$|launchers|completion|internal )/

/** `words` are the command line without its options. */
export const commandNamedBy = ([group = "", name]: ReadonlyArray<string>) =>
  ["session", "server", "spec", "internal"].includes(group) ? `${group} ${name}` : group

/**
 * A sandbox hides the server's socket and every other process, so a command there would take live sessions for dead.
 */
export const refuseInSandbox = (command: string) =>
  Effect.gen(function* () {
    const agents = registry.rows
      .map(({ surface }) => surface)
      .filter(({ sessionVariable }) => process.env[sessionVariable ?? runVariable])
    if (agents.length === 0 || worksInSandbox.test(command)) return
    // The variables that a sandbox sets prove nothing: a command that was approved to run outside it has them too.
    const first = yield* firstProgram
    if (
      agents.some(({ sandboxProgram }) => sandboxProgram === first) ||
      (yield* isReadOnly((yield* Installation).home))
    )
      return yield* new InSandbox({ command })
  })
