import { type Command, Option } from "commander"
import { Effect } from "effect"
import { readPullRequest, sendBackFeedback } from "../../programs/landing/feedback.ts"
import { openPullRequest, PullRequestOptions } from "../../programs/landing/pull-request.ts"
import { Reporter } from "../../services/index.ts"
import { subcommand, withOptions } from "../arguments.ts"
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
        if (_tag !== "RecordCorrupt" && _tag !== "UnknownSession")
          yield* (yield* Reporter).notice(`spex: Could not read its pull request. ${summary}`)
        return null
      })
    )
  )

export const addPullRequestCommand = (session: Command) =>
  withOptions(
    subcommand(
      session,
      "pr <session>",
      "push its work, and open or update a pull request",
      "spex session pr 3fa9c1 --draft",
      "spex session pr 3fa9c1 --send-back"
    ),
    PullRequestOptions
  )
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
