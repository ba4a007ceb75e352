import { limits } from "../domain/limits.ts"
import { count, shellWord, shortId } from "../domain/naming.ts"
import type { Feedback } from "../domain/pull-request.ts"
import type { Verdict } from "../domain/record/landing-state.ts"
import type { Review, ReviewOptions } from "../programs/landing/review.ts"
import type { ChangedFile, Commit } from "../services/index.ts"
import { feedbackSections, pullRequestLine } from "./pull-request-text.ts"
import { sessionSummary } from "./session-text.ts"
import { type Colour, oneLine, paint, plain } from "./text.ts"

const section = (heading: string, lines: ReadonlyArray<string>, colour: Colour = "bold") =>
  lines.length === 0 ? [] : [[paint(colour, oneLine(heading)), ...lines.map((line) => `  ${line}`)].join("\n")]

/** A build can leave thousands of files. `--json` lists them all. */
const abridged = (lines: ReadonlyArray<string>, most = 50) =>
  lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : lines

const commitLine = ({ id, subject }: Commit) => `${paint("dim", id.slice(0, 12))}  ${oneLine(subject)}`

const fileLine = ({ path, oldPath, change, added, removed }: ChangedFile) => {
  const size = added === null ? "binary" : `+${added} -${removed}`
  return `${change.padEnd(7)}  ${size.padEnd(11)}  ${oneLine(oldPath === null ? path : `${oldPath} -> ${path}`)}`
}

const reviewerLines = (said: Verdict | null) => (said ? plain(`${said.decision}: ${said.note}`).split("\n") : [])

const diffColours: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan", d: "bold" }

const diffText = (diff: string) =>
  plain(diff)
    .replace(/\n$/, "")
    .replace(/^[-+@d].*/gm, (line) => paint(diffColours[line.charAt(0)] ?? null, line))

const landingCommand = (verb: string, { session, expect, inherited }: Review, { into, withInherited }: ReviewOptions) =>
  [
    `spex session ${verb} ${shortId(session.id)} --expect ${expect?.includes(".") ? expect : expect?.slice(0, 12)}`,
    ...(into === undefined ? [] : [`--into ${oneLine(shellWord(into))}`]),
    ...(inherited.length === 0 ? [] : [withInherited ? "--with-inherited" : "--own-only"])
  ].join(" ")

const verdict = (review: Review, options: ReviewOptions) => {
  const { head, base, baseHead, landed, commits, conflicts, obstacles } = review
  const { id, reverted } = review.session
  const where = `on ${oneLine(base ?? "")} as ${review.landings.map(({ commit }) => commit.slice(0, 12)).join(" and ")}`
  if (review.showsLanded && reverted) return `This landed ${where}, and ${reverted.slice(0, 12)} has taken it back.`
  if (review.showsLanded) return `This has landed ${where}. To take it back: spex session revert ${shortId(id)}`
  // The command that is printed deals with the other kinds.
  const inWorktree = obstacles.find(({ kind }) => ["unfinished", "uncommitted", "stray", "diverged"].includes(kind))
  if (inWorktree) return `It can't land yet: ${oneLine(inWorktree.text)}.`
  if (head === null || commits.length === 0) return landed ? "Its commits have landed." : "It has no commits to land."
  const command = landingCommand("merge", review, options)
  if (baseHead === null)
    return `It has no base branch. To see what a branch would get: spex session review ${shortId(review.session.id)} --into BRANCH`
  if (review.baseIsRemote || review.session.pullRequest?.state === "open")
    return `To push it to a pull request: ${landingCommand("pr", review, options)}`
  return conflicts.length > 0
    ? `To hand the conflicts to the worker: ${command} --send-back`
    : `It merges cleanly into ${oneLine(base ?? "")}. To land it: ${command}`
}

export const reviewText = (review: Review, options: ReviewOptions, feedback: Feedback | null = null) => {
  const { pullRequest } = review.session
  const { commits, files, diff } = review
  const total = (side: "added" | "removed") => files.reduce((sum, file) => sum + (file[side] ?? 0), 0)
  return [
    sessionSummary(review.session),
    ...section(count(commits.length, "commit"), commits.map(commitLine)),
    ...section(
      `Inherited: it did not make these, and ${review.base} lacks them. ${options.withInherited ? "They would land too" : "They are left out; --with-inherited takes them in"}`,
      abridged(review.inherited.map(commitLine)),
      "yellow"
    ),
    ...section(`${count(files.length, "file")}, +${total("added")} -${total("removed")}`, files.map(fileLine)),
    ...section(
      "Spec nodes",
      review.overlay.map(({ node, change }) => `${change.padEnd(7)}  ${oneLine(node)}`)
    ),
    ...section(
      "Changed without their spec",
      review.changedWithoutSpec.map(({ path, nodes }) => oneLine(`${path} (${nodes.join(", ")})`)),
      "yellow"
    ),
    ...section(
      "Needs your eye, as",
      review.holds.map(({ text }) => oneLine(text)),
      "yellow"
    ),
    ...section("The reviewer said", reviewerLines(review.session.verdict)),
    ...section("Uncommitted", review.uncommitted.map(oneLine), "yellow"),
    ...section("Ignored by git, and kept at close", abridged(review.ignored.map(oneLine))),
    ...section(`Conflicts with ${review.base}`, review.conflicts.map(oneLine), "red"),
    ...(diff ? [diffText(diff)] : []),
    ...(review.diffTruncated ? [paint("yellow", `The diff is cut at ${limits.diffBytes / 2 ** 20} MiB.`)] : []),
    ...section("Pull request", pullRequest === null ? [] : [pullRequestLine(pullRequest)]),
    ...(feedback === null ? [] : feedbackSections(feedback)),
    verdict(review, options)
  ].join("\n\n")
}
