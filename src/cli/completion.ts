import { homedir } from "node:os"
import { resolve } from "node:path"
import type { Command } from "commander"
import { Effect } from "effect"
import { shortId } from "../domain/naming.ts"
import { isListed } from "../domain/record/reviewing.ts"
import { registry } from "../harnesses/registry.ts"
import { liveAt } from "../live.ts"
import { listLaunchers } from "../programs/config/launchers.ts"
import { loadConfig } from "../programs/config/load.ts"
import { SessionStore } from "../services/index.ts"
import { entry } from "./entry.ts"
import { oneLine } from "./text.ts"

/**
 * Each script asks `spex internal complete` about the words so far, and gets a candidate and its description on each
 * line.
 */
export const scripts = {
  bash: `_spex() {
  local IFS=$'\\n'
  COMPREPLY=($(spex internal complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1))
}
complete -o default -F _spex spex`,
  zsh: `#compdef spex
_spex() {
  local -a found
  found=(\${(f)"$(spex internal complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)found/$'\\t'/:}")
  _describe spex found || _files
}
if [[ $funcstack[1] == _spex ]]; then _spex "$@"; else compdef _spex spex; fi`,
  fish: `function __spex_complete
    set -l current (commandline -ct)
    spex internal complete -- (commandline -opc)[2..-1] "$current" 2>/dev/null
end
complete -c spex -f -a '(__spex_complete)'
complete -c spex -n 'string match -qr -- "^(--(prompt-)?file|--image|-C)\\$" (commandline -opc)[-1]' -F`
}

type Candidate = readonly [value: string, description: string]

const sessions = (typed: string) =>
  Effect.flatMap(SessionStore, (store) => store.list).pipe(
    Effect.map((all) =>
      all.sessions
        .filter(isListed)
        .flatMap(({ id, branch, node, title }) =>
          [shortId(id), ...(typed === "" ? [] : [branch, node])].flatMap(
            (name): ReadonlyArray<Candidate> => (name ? [[name, title]] : [])
          )
        )
    )
  )

const launchers = Effect.flatMap(loadConfig, listLaunchers).pipe(
  Effect.map((all) => all.map(({ launcher }): Candidate => [launcher.name, launcher.harness]))
)

/** Outside a repository there is nothing to offer, and a completion never prints an error. */
const fromProject = <E>(
  before: ReadonlyArray<string>,
  found: Effect.Effect<ReadonlyArray<Candidate>, E, Effect.Effect.Context<typeof launchers> | SessionStore>
) => {
  // A shell passes the words on as they were typed.
  const folders = before
    .filter((_, index) => before[index - 1] === "-C")
    .map((one) => one.replace(/^~(?=\/|$)/, homedir))
  return Effect.orElseSucceed(Effect.provide(found, liveAt({ cwd: resolve(...folders), entry })), () => [])
}

/** The values that any harness lists for a launcher setting. */
const choicesOf = (setting: string) =>
  registry.rows.flatMap(({ settings }) => {
    const ast = settings[setting]?.schema.ast
    const members = ast?._tag === "Union" ? ast.types : []
    return members.flatMap(
      (one): ReadonlyArray<Candidate> => (one._tag === "Literal" ? [[String(one.literal), ""]] : [])
    )
  })

const candidates = (
  root: Command,
  before: ReadonlyArray<string>,
  typed: string
): Effect.Effect<ReadonlyArray<Candidate>> => {
  let [command, position] = [root, 0]
  const optionOf = (word: string | undefined) =>
    [...command.options, ...root.options].find(
      ({ long, short, required }) => required && word !== undefined && [long, short].includes(word)
    )
  before.forEach((word, index) => {
    if (word.startsWith("-") || optionOf(before[index - 1])) return
    const inner = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word))
    if (inner === undefined) position++
    else command = inner
  })

  const help = command.createHelp()
  const option = optionOf(before.at(-1))
  if (option === undefined && typed.startsWith("-")) {
    return Effect.succeed(
      [...help.visibleOptions(command), ...root.options.filter(({ long }) => long !== "--version")].map(
        ({ long, short = "", description }) => [long ?? short, description]
      )
    )
  }
  if (option === undefined && command.commands.length > 0)
    return Effect.succeed(help.visibleCommands(command).map((one) => [one.name(), one.description()]))
  const slot =
    option ??
    command.registeredArguments.find(({ variadic }, index) => index === position || (variadic && index < position))
  if (slot?.name() === "session") return fromProject(before, sessions(typed))
  if (slot?.name() === "launcher") return fromProject(before, launchers)
  if (slot?.name() === "effort") return Effect.succeed(choicesOf("effort"))
  return Effect.succeed((slot?.argChoices ?? []).map((choice) => [choice, ""]))
}

/** A name that a shell would read as more than a word is left out: bash puts a candidate on the line unquoted. */
export const complete = (root: Command, words: ReadonlyArray<string>) => {
  const typed = words.at(-1) ?? ""
  return Effect.map(candidates(root, words.slice(0, -1), typed), (all) =>
    [...new Map(all)]
      .filter(([value]) => value.startsWith(typed) && /^[\p{L}\p{N}_./-]+$/u.test(value))
      .map(([value, description]) => `${value}\t${oneLine(description)}`)
  )
}
