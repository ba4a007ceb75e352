/** The command bundle. */

import { Command, CommanderError } from "commander"
import { Effect } from "effect"
import { BadUsage } from "../domain/errors/index.ts"
import { version } from "../domain/version.ts"
import { enterFolder, shield } from "./arguments.ts"
import { commandWords } from "./command-words.ts"
import { addChildrenCommand } from "./commands/children.ts"
import { addCompletionCommands } from "./commands/completion.ts"
import { addControlCommands } from "./commands/control.ts"
import { addDashboardCommand } from "./commands/dashboard.ts"
import { addDemoCommand } from "./commands/demo.ts"
import { addPruneCommand } from "./commands/history.ts"
import { addInternalCommands } from "./commands/internal.ts"
import { addLandingCommands } from "./commands/landing.ts"
import { addMaintenanceCommands } from "./commands/maintenance.ts"
import { addMcpCommand } from "./commands/mcp.ts"
import { addObservingCommands } from "./commands/observe.ts"
import { addProjectCommands } from "./commands/project.ts"
import { addPullRequestCommand } from "./commands/pull-request.ts"
import { addQueueCommands } from "./commands/queue.ts"
import { addSessionCommands } from "./commands/session.ts"
import { addSpecCommands } from "./commands/spec.ts"
import { addWorkerCommands } from "./commands/worker.ts"
import { addWorktreeCommands } from "./commands/worktree.ts"
import { runAnywhere, shown, wantsJson } from "./run.ts"

let printed = ""
const keep = (text: string) => {
  printed += text
}

const spex = new Command("spex")
  .description("Run coding agents as governed sessions, each in a worktree of its own.")
  .version(version)
  .option("--json", "print the result as JSON")
  .option("-C <folder>", "run as if started in this folder", enterFolder)
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ writeOut: keep, writeErr: keep })
  .exitOverride()
  .addHelpText("after", '\nExample:\n  spex init\n  spex session new "Retry failed uploads" --wait')

const session = spex
  .command("session")
  .description("start, watch, steer and land sessions")
  .addHelpText(
    "after",
    "\nA session is named by its id, a unique start of it, its branch, its spec node or words that only its title has."
  )
const internal = spex.command("internal", { hidden: true })

/** In the order of the help. Completion comes last, as it needs all the others. */
const definitions: ReadonlyArray<readonly [parent: Command, add: (parent: Command) => void]> = [
  [session, addSessionCommands],
  [session, addObservingCommands],
  [session, addControlCommands],
  [session, addQueueCommands],
  [session, addChildrenCommand],
  [session, addWorktreeCommands],
  [session, addLandingCommands],
  [session, addPullRequestCommand],
  [session, addPruneCommand],
  [session, addWorkerCommands],
  [spex, addSpecCommands],
  [spex, addProjectCommands],
  [spex, addMaintenanceCommands],
  [spex, addDashboardCommand],
  [spex, addMcpCommand],
  [spex, addDemoCommand],
  [internal, addInternalCommands],
  [spex, () => addCompletionCommands(spex, internal)]
]

// Defining every command would slow a short one, so this starts in the group that was named, and stops at the command.
const [group, name] = commandWords(process.argv.slice(2))
const isNamed = (parent: Command) => parent.name() === group
for (const [parent, add] of definitions.toSorted(([a], [b]) => Number(isNamed(b)) - Number(isNamed(a)))) {
  add(parent)
  if (isNamed(parent) && parent.commands.some((one) => one.name() === name)) break
}

try {
  spex.parse(process.argv.slice(2).map(shield), { from: "user" })
} catch (error) {
  if (!(error instanceof CommanderError)) throw error
  const text = printed.trimEnd()
  const noCommand = error.code === "commander.help"
  const detail = noCommand
    ? "No command was given"
    : error.message.replace(/^error: (.)/, (_, first) => first.toUpperCase())
  const failure =
    error.exitCode === 0 ? undefined : new BadUsage({ detail: detail.replace(/\n\(Did(.*)\?\)/, " (did$1?)") })
  const json = error.code === "commander.version" ? { version } : { help: text }
  runAnywhere(failure && (wantsJson || !noCommand) ? failure : Effect.succeed(shown(json, () => text, failure)))
}
