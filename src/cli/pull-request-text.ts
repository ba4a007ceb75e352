import { commentHeading } from "../domain/feedback-text.ts"
import { count, shortId } from "../domain/naming.ts"
import type { Check, Feedback, PullRequest } from "../domain/pull-request.ts"
import type { Published } from "../programs/landing/pull-request.ts"
import { type Colour, indent, oneLine, paint, plain } from "./text.ts"

export const pullRequestLine = ({ number, url, state, draft }: PullRequest) =>
  `#${number} ${draft && state === "open" ? "draft" : state}  ${oneLine(url)}`

const colours: Record<Check["state"], Colour> = {
  passed: "green",
  failed: "red",
  pending: "yellow",
  skipped: "dim",
  cancelled: "dim",
  unknown: "yellow"
}

const checkLine = ({ name, state, summary, url }: Check) =>
  `  ${paint(colours[state], state.padEnd(9))}  ${oneLine([name, summary.slice(0, 300), url ?? ""].join(" "))}`

/** A bar marks each line of a comment, so that none can pass for spex's own. */
export const feedbackSections = ({ checks, comments }: Feedback) => [
  ...(checks.length === 0 ? [] : [[paint("bold", count(checks.length, "check")), ...checks.map(checkLine)].join("\n")]),
  ...comments.map((one) =>
    `${paint("bold", oneLine(commentHeading(one)))}\n${indent(plain(one.text).trim(), "  | ")}`.trimEnd()
  )
]

export const publishedText = ({ remote, branch, commit, pushed, opened, pullRequest }: Published) =>
  [
    oneLine(`${pushed ? "Pushed" : "Already pushed:"} ${commit.slice(0, 12)} to ${remote}/${branch}.`),
    pullRequest === null
      ? `No pull request was opened, as spex doesn't know the forge of ${oneLine(remote)}. For Gitea, Forgejo or GitHub Enterprise, set "forge" in spex.local.json.`
      : `${opened ? "Opened" : "Updated"} ${pullRequestLine(pullRequest)}`
  ].join("\n")

export const sentBackText = (sent: Feedback & { readonly id: string; readonly toMerge: string | null }) =>
  sent.checks.length + sent.comments.length === 0 && sent.toMerge === null
    ? "No check has failed and no comment is new, so nothing was sent."
    : [
        `Sent to the worker of ${shortId(sent.id)}:`,
        ...(sent.toMerge ? [`Merge ${oneLine(sent.toMerge)}.`] : []),
        ...feedbackSections(sent)
      ].join("\n\n")
