import type { Command } from "commander"
import { Effect } from "effect"
import { privateConfigFile, sharedConfigFile } from "../../domain/config.ts"
import { count } from "../../domain/naming.ts"
import type { Commands } from "../../domain/project-commands.ts"
import { settingsText } from "../../domain/project-commands.ts"
import { hostsText } from "../../domain/sandbox/hosts.ts"
import type { BaseChecked } from "../../programs/landing/check-base.ts"
import { checkBase } from "../../programs/landing/check-base.ts"
import { restartServer, serverStatus, stopServer } from "../../programs/session/server.ts"
import { init } from "../../programs/setup/init.ts"
import type { UserChange } from "../../services/index.ts"
import { subcommand } from "../arguments.ts"
import { run, runInRepository, shown } from "../run.ts"
import { facts, oneLine, paint } from "../text.ts"
import { resumedEach } from "./session.ts"

export const changeLines = (root: string, changed: ReadonlyArray<UserChange>) =>
  changed.map(
    ({ path, reason }) =>
      `  ${oneLine(path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path)}  ${paint("dim", reason)}`
  )

/**
 * A sandboxed worker can't merge a later commit of init's files, and an uncommitted AGENTS.md blocks a landing that
 * edits it.
 */
const commitAdvice = "If you will commit the files in this repository, do that before you start a session."

const proposalLines = (proposed: Commands) =>
  proposed.setup === null && proposed.check === null
    ? []
    : [
        `For this project, put these in ${sharedConfigFile}, and try them with "spex check":`,
        `  ${settingsText(proposed)}`
      ]

const inWords = (names: ReadonlyArray<string>) => new Intl.ListFormat("en-GB").format(names)

const initText = ({ root, harnesses, changed, proposed, hosts }: Effect.Effect.Success<ReturnType<typeof init>>) =>
  [
    ...(changed.length === 0
      ? [`Already set up for ${inWords(harnesses)}; nothing changed.`]
      : [`Set up for ${inWords(harnesses)}. Changed:`, ...changeLines(root, changed), commitAdvice]),
    `Sessions can reach ${hostsText(hosts)}. To add others, list them as "hosts" in ${privateConfigFile}.`,
    ...proposalLines(proposed)
  ].join("\n")

const checkedText = ({ base, commit, setup }: BaseChecked) =>
  `${setup === null ? "The check" : "Setup and the check"} passed on ${base === null ? "" : `${oneLine(base)} at `}${commit.slice(0, 12)}.`

const list = (value: string) => value.split(",").map((name) => name.trim())

export const addProjectCommands = (spex: Command) => {
  subcommand(spex, "init", "set this repository up for the agents that you have installed", "spex init")
    .option("--harness <names>", "set up only these, separated by commas", list)
    .action(({ harness }: { harness?: ReadonlyArray<string> }) =>
      runInRepository(
        Effect.map(init(harness ?? null), (result) => shown(result, initText)),
        true
      )
    )

  subcommand(spex, "check", "run setup and check on your last commit, as a landing would", "spex check").action(() =>
    run(Effect.map(checkBase, (result) => shown(result, checkedText)))
  )

  const server = spex.command("server").description("the project's shared Codex server")
  subcommand(server, "status", "say whether it is running", "spex server status").action(() =>
    run(
      Effect.map(serverStatus, (status) =>
        shown(status, ({ state, pid, log, supervisor }) =>
          facts([
            ["server", state],
            ["pid", pid === null ? null : String(pid)],
            ["log", log],
            ["supervisor", supervisor === null ? "not running" : `process ${supervisor}`]
          ])
        )
      )
    )
  )
  subcommand(server, "restart", "replace it, keeping every session", "spex server restart").action(() =>
    run(Effect.map(restartServer, resumedEach))
  )
  subcommand(server, "stop", "end it and its turns, and hold the queue", "spex server stop").action(() =>
    run(
      Effect.map(stopServer, (result) =>
        shown(result, ({ stopped, supervisorStopped, interrupted }) => {
          const cut = interrupted.length > 0 ? `, interrupting ${count(interrupted.length, "turn")}` : ""
          const halted = 'Stopped the supervisor, so the queue is halted until "spex session resume --all".'
          const ended = [...(stopped ? [`Stopped the server${cut}.`] : []), ...(supervisorStopped ? [halted] : [])]
          return ended.join("\n") || "The server was not running."
        })
      )
    )
  )
}
