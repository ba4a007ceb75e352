import { type Command, Option } from "commander"
import { Effect } from "effect"
import { readPullRequest, sendBackFeedback } from "../../programs/landing/feedback.ts"
import { openPullRequest, type PullRequestOptions } from "../../programs/landing/pull-request.ts"
import { Reporter } from "../../services/index.ts"
import { subcommand } from "../arguments.ts"
import { idOf } from "../named-sessions.ts"
import { publishedText, sentBackText } from "../pull-request-text.ts"
import { type Action, run, shown } from "../run.ts"

/** A session is worth showing even when its forge can't be reached. A damaged record is left for the caller to report. */
export const pullRequestReport = (id: string) =>
  readPullRequest(id).pipe(
    Effect.timeoutFail({
      duration: "15 seconds",
      onTimeout: () => ({ _tag: "Silent", summary: "The forge did not answer in time." })
    }),
    Effect.catchAll(({ _tag, summary }) =>
      Effect.gen(function* () {
        if (_tag !== "RecordCorrupt")
          yield* (yield* Reporter).notice(`spex: Could not read its pull request. ${summary}`)
        return null
      })
    )
  )

export const addPullRequestCommand = (session: Command) =>
  subcommand(
    session,
    "pr <session>",
    "push its work, and open or update a pull request",
    "spex session pr 3fa9c1 --draft",
    "spex session pr 3fa9c1 --send-back"
  )
    .option("--draft", "open it as a draft")
    .option("--expect <review>", "refuse unless it would push just what the review that printed this showed")
    .option("--into <branch>", "aim it at this branch instead of the base")
    .option("--own-only", "push its own work without the commits that it inherited")
    .option("--with-inherited", "push the commits that it inherited too")
    .addOption(
      new Option("--send-back", "push nothing, and hand the failing checks and new comments to the worker").conflicts([
        "draft",
        "expect",
        "into",
        "ownOnly",
        "withInherited"
      ])
    )
    .action((selector: string, options: PullRequestOptions & { sendBack?: true }) =>
      run(
        Effect.flatMap(
          idOf(selector),
          (id): Action =>
            options.sendBack
              ? Effect.map(sendBackFeedback(id), (sent) => shown(sent, sentBackText))
              : Effect.map(openPullRequest(id, options), (done) => shown(done, publishedText))
        )
      )
    )
