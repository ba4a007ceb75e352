import { type Command, InvalidArgumentError, Option } from "commander"
import type { Schema } from "effect"
import { Effect } from "effect"
import { optionsOf } from "../domain/command.ts"
import type { FileFailed, TextRejected } from "../domain/errors/index.ts"
import { BadUsage } from "../domain/errors/index.ts"
import { limits } from "../domain/limits.ts"
import { codeOf } from "../layers/node/disk.ts"
import { readInput } from "../layers/node/stdio.ts"
import { indent } from "./text.ts"

export const subcommand = (parent: Command, usage: string, summary: string, ...examples: ReadonlyArray<string>) =>
  parent
    .command(usage)
    .description(summary)
    .addHelpText("after", `\nExample${examples.length === 1 ? "" : "s"}:\n${indent(examples.join("\n"))}`)

/** No flag has a space in its name, so "- fix this" is text. A NUL, which no argument can hold, hides its dash. */
export const shield = (argument: string) => (/^-[^=]*\s/.test(argument) ? `\0${argument}` : argument)

export const unshield = (argument: string) => argument.replace(/^\0/, "")

/** Text given either as an argument or in a file. */
export const textFrom = (
  what: string,
  flag: string,
  inline: string | undefined,
  file: string | undefined,
  inlineFlag?: string
): Effect.Effect<string, BadUsage | FileFailed | TextRejected> => {
  if (file !== undefined && inline === undefined) return readInput(unshield(file), what, limits.fileBytes)
  if (inline !== undefined && file === undefined) return Effect.succeed(unshield(inline))
  return new BadUsage({
    detail: `Give the ${what} either ${inlineFlag ? `with ${inlineFlag}` : "as an argument"} or with ${flag}`
  })
}

export const positiveNumber = (value: string) => {
  if (!/^\d+(\.\d+)?$/.test(value)) throw new InvalidArgumentError("It must be a number, 0 or more.")
  return Number(value)
}

/** Gives a command the flags of its program's input. Their values arrive under the names of its fields. */
export const withOptions = (command: Command, input: Schema.Schema.All) => {
  for (const { field, flag, description, isList, isNumber, choices } of optionsOf(input)) {
    const option = Object.assign(new Option(flag, description), { attributeName: () => field })
    const one = (value: string) => {
      if (choices.length === 0 || choices.includes(value)) return isNumber ? positiveNumber(value) : unshield(value)
      throw new InvalidArgumentError(`Allowed choices are ${choices.join(", ")}.`)
    }
    if (choices.length > 0) option.choices(choices)
    const several = (value: string, earlier: ReadonlyArray<unknown> = []) => [
      ...earlier,
      ...(choices.length > 0 ? value.split(",") : [value]).map(one)
    ]
    command.addOption(!option.required ? option : isList ? option.argParser(several) : option.argParser(one))
  }
  return command
}

/** As with git's `-C`, every other relative path then starts there, that of a later `-C` included. */
export const enterFolder = (folder: string) => {
  try {
    process.chdir(unshield(folder))
  } catch (error) {
    throw new InvalidArgumentError(codeOf(error) === "EACCES" ? "You may not enter it." : "There is no such folder.")
  }
  return folder
}
