/** An error's remedy is worded for the command line. On the page it names a field or a button instead. */
import type { ErrorTag } from "../../../domain/errors/index.ts"
import type { Problem } from "../../protocol.ts"

const onThePage: Partial<Record<ErrorTag, string>> = {
  UnknownBase: "Put an existing branch or commit in the Base field.",
  UnknownNode: "Pick one from the Specs page, or put a [[name]] that is no node in backticks.",
  NoMergeTarget: "Put an existing local branch in the field for the branch to land on.",
  MessageRejected: "Write a commit message that it accepts, and merge again.",
  HeadMoved: "Nothing landed. Show the latest, and read it before you merge.",
  UnlandedWork: "Land it first, or save it and close.",
  NodeClaimed: "Send that session the task, or close it first.",
  SessionWorking: "Wait for its turn to end, or stop it.",
  DeliveryUnconfirmed: "Look for it in the conversation before you send it again.",
  BranchDiverged: "Ask the worker to merge them, then merge again."
}

const remedyOf = ({ message, summary = message }: Problem) => message.slice(summary.length).trim()

export const wordsFor = (problem: Problem) => {
  const remedy = remedyOf(problem)
  const usable = /(^|\s)--[a-z]|"spex session /.test(remedy) ? "" : remedy
  return `${problem.summary ?? problem.message} ${onThePage[problem.tag as ErrorTag] ?? usable}`.trim()
}

/** The command that puts it right, where the page has a button for that. */
export const buttonFor = (problem: Problem) => {
  const remedy = remedyOf(problem)
  return remedy.includes('"spex session resume') ? "resume" : remedy.includes("doctor --fix") ? "mend" : null
}
