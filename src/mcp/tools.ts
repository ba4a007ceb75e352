/** The tools of `spex mcp`. None of them approves, lands or loosens anything. */

import { Effect, Either, JSONSchema, Record, Schema } from "effect"
import type { SpexError } from "../domain/errors/index.ts"
import { BadUsage } from "../domain/errors/index.ts"
import type { SessionId } from "../domain/ids.ts"
import { firstLoosening } from "../domain/shared-limits.ts"
import type { Services } from "../live.ts"
import { commands } from "../programs/commands.ts"
import { listLaunchers } from "../programs/config/launchers.ts"
import { loadConfig } from "../programs/config/load.ts"
import { harnessNamed } from "../programs/harness/registry.ts"
import { findOpenOrClosedId } from "../programs/observe/sessions.ts"

const session = Schema.String.annotations({ description: "its id, or words that only its title has" })

/** Another launcher than the user's default may be chosen only if a committed file could have set it up. */
const requireNoLooser = (name: unknown) =>
  Effect.gen(function* () {
    const config = yield* loadConfig
    const chosen = (yield* listLaunchers(config)).find(
      ({ launcher, isDefault }) => launcher.name === name && !isDefault
    )
    if (chosen === undefined) return
    const { driver, sharedLimits } = yield* harnessNamed(chosen.launcher.harness)
    const entry = config.launchers?.[chosen.launcher.name] ?? {}
    if (driver.runInSandbox === null || firstLoosening(entry, sharedLimits) !== null || entry.profile !== undefined)
      yield* new BadUsage({
        detail: `The launcher "${name}" gives a worker more rights than usual, so only the developer can choose it`
      })
  })

interface Command {
  readonly input: { readonly fields: Schema.Struct.Fields }
  readonly prepare: (
    given: unknown
  ) => Either.Either<(id: SessionId) => Effect.Effect<unknown, SpexError, Services>, string>
}

/** `fields` are those of the command's that the tool has, and `session` for one that is about a session. */
const tool = ({ input, prepare }: Command, fields: ReadonlyArray<string>, description: string, isReadOnly: boolean) => {
  const all: Schema.Struct.Fields = { session, ...input.fields }
  const { ast } = Schema.Struct(Record.filter(all, (_, name) => fields.includes(name)))
  return {
    description,
    isReadOnly,
    inputSchema: JSONSchema.make(Schema.make(ast)),
    run: ({ session: selector, ...given }: Readonly<Record<string, unknown>>) =>
      Effect.gen(function* () {
        const other = Object.keys(given).find((name) => !fields.includes(name))
        if (other !== undefined) return yield* new BadUsage({ detail: `This tool takes no "${other}"` })
        const program = yield* Either.mapLeft(prepare(given), (detail) => new BadUsage({ detail }))
        if ("launcher" in given) yield* requireNoLooser(given.launcher)
        return yield* program(fields.includes("session") ? yield* findOpenOrClosedId(String(selector)) : "")
      })
  }
}

export const tools = {
  queue: tool(
    commands.launch,
    ["prompt", "title", "launcher", "model", "effort", "base", "after", "first"],
    "Gives a task to another coding agent, in a worktree of its own, and returns at once. That agent sees only the prompt.",
    false
  ),
  list: tool(commands.list, ["status"], "Lists the open sessions, in the order of the queue.", true),
  show: tool(commands.show, ["session"], "Shows one session: its phase, its agent's note and what it needs.", true),
  report: tool(commands.report, ["since"], "Sums up what has landed, and what needs the developer.", true),
  review: tool(
    commands.review,
    ["session", "diff"],
    "Shows the change that a session would land, or has landed.",
    true
  ),
  send: tool(commands.send, ["session", "text", "queue"], "Steers a session's running turn, or starts its next.", false)
}
