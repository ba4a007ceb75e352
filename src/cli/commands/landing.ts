import type { Command } from "commander"
import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import { type Merged, merge } from "../../programs/landing/merge.ts"
import type { Reverted } from "../../programs/landing/revert.ts"
import { RevertOptions, revert } from "../../programs/landing/revert.ts"
import { ReviewOptions, review } from "../../programs/landing/review.ts"
import { MergeOptions } from "../../programs/landing/steps/plan.ts"
import { findOpenOrClosedId } from "../../programs/observe/sessions.ts"
import { subcommand, withOptions } from "../arguments.ts"
import { reviewText } from "../review-text.ts"
import { run, shown } from "../run.ts"
import { forEachNamed } from "../several.ts"
import { oneLine } from "../text.ts"
import { pullRequestReport } from "./pull-request.ts"
import { closedText } from "./session.ts"

const mergedText = ({ id, base, commit, alreadyLanded, checked, closed }: Merged) => {
  const where = `on ${oneLine(base)} as ${commit.slice(0, 12)}`
  const landed = alreadyLanded
    ? `${shortId(id)} has already landed ${where}.`
    : `Landed ${shortId(id)} ${where}. ${checked ? "The check passed." : 'No "check" is set, so none ran.'}`
  return closed === null ? landed : `${landed}\n${closedText(closed)}`
}

const reasons = {
  followed: "it was started after this work",
  sameFiles: "it has since landed changes to the same files"
}

const revertedText = ({ id, base, commit, checked, dependents }: Reverted) =>
  [
    commit === null
      ? `${shortId(id)} can be taken back on ${oneLine(base)} with no conflict.`
      : `Took ${shortId(id)} back on ${oneLine(base)} with ${commit.slice(0, 12)}. ${checked ? "The check passed." : 'No "check" is set, so none ran.'}`,
    ...(dependents.length === 0 ? ["No other session depends on it."] : ["These may depend on it:"]),
    ...dependents.map((one) => `  ${shortId(one.id)}  ${oneLine(one.title)}: ${reasons[one.why]}`)
  ].join("\n")

export const addLandingCommands = (session: Command) => {
  const reviewing = subcommand(
    session,
    "review <session>",
    "show what it would land, or has landed",
    "spex session review 3fa9c1 --diff"
  )
  withOptions(reviewing, ReviewOptions).action((selector: string, options: ReviewOptions) =>
    run(
      Effect.flatMap(findOpenOrClosedId(selector), (id) =>
        Effect.zipWith(pullRequestReport(id), review(id, options), (report, found) =>
          shown({ ...found, pullRequest: report ?? found.session.pullRequest }, () =>
            reviewText(found, options, report)
          )
        )
      )
    )
  )

  const reverting = subcommand(
    session,
    "revert <session>",
    "take its landing back with a new commit, once that has passed the check",
    "spex session revert 3fa9c1 --dry-run"
  )
  withOptions(reverting, RevertOptions).action((selector: string, options: RevertOptions) =>
    run(
      Effect.flatMap(findOpenOrClosedId(selector), (id) =>
        Effect.map(revert(id, options), (done) => shown(done, revertedText))
      )
    )
  )

  const merging = subcommand(
    session,
    "merge <session...>",
    "check its work on top of the base, and land it",
    "spex session merge 3fa9c1 b07e52 --close",
    "spex session merge 3fa9c1 --expect 81d4e0b2c6f1.k3x9a0qz --squash -m 'feat: retry uploads'"
  )
  withOptions(merging, MergeOptions).action((selectors: ReadonlyArray<string>, options: MergeOptions) =>
    run(
      selectors.length > 1 && (options.expect ?? options.message) !== undefined
        ? new BadUsage({ detail: "--expect and --message are about one session, so name only one" })
        : forEachNamed(selectors, (id) => merge(id, options), mergedText, "failed")
    )
  )
}
