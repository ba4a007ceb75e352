import type { Command } from "commander"
import { Effect } from "effect"
import { BadUsage } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import { type Merged, type MergeOptions, merge } from "../../programs/landing/merge.ts"
import { type ReviewOptions, review } from "../../programs/landing/review.ts"
import { subcommand, unshield } from "../arguments.ts"
import { idOf } from "../named-sessions.ts"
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

export const addLandingCommands = (session: Command) => {
  subcommand(
    session,
    "review <session>",
    "show what it changed, and whether that would merge",
    "spex session review 3fa9c1 --diff"
  )
    .option("--diff", "include the whole diff")
    .option("--into <branch>", "show what this branch would get, instead of the base")
    .option("--with-inherited", "include the commits that it holds but did not make")
    .action((selector: string, options: ReviewOptions) =>
      run(
        Effect.flatMap(idOf(selector), (id) =>
          Effect.zipWith(pullRequestReport(id), review(id, options), (report, found) =>
            shown({ ...found, pullRequest: report ?? found.session.pullRequest }, () =>
              reviewText(found, options, report)
            )
          )
        )
      )
    )

  subcommand(
    session,
    "merge <session...>",
    "check its work on top of the base, and land it",
    "spex session merge 3fa9c1 b07e52 --close",
    "spex session merge 3fa9c1 --expect 81d4e0b2c6f1.k3x9a0qz --squash -m 'feat: retry uploads'"
  )
    .option("--expect <review>", "refuse unless it would land just what the review that printed this showed")
    .option("--squash", "land it as one commit")
    .option("-m, --message <text>", "the message of the commit that lands it", unshield)
    .option("--own-only", "land its own work without the commits that it inherited")
    .option("--with-inherited", "land the commits that it inherited too")
    .option("--close", "close the session once it has landed")
    .option("--send-back", "hand a conflict or a failed check to the worker")
    .option("--into <branch>", "land on this branch instead of the base")
    .action((selectors: ReadonlyArray<string>, options: MergeOptions) =>
      run(
        selectors.length > 1 && (options.expect ?? options.message) !== undefined
          ? new BadUsage({ detail: "--expect and --message are about one session, so name only one" })
          : forEachNamed(selectors, (id) => merge(id, options), mergedText, "failed")
      )
    )
}
