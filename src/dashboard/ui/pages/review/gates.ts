import { count } from "../../../../domain/naming.ts"
import { listPaths } from "../../../../domain/work.ts"
import type { Review, SessionView } from "../../../protocol.ts"

export interface Gate {
  /** A gate that `blocks` would make a merge refuse. One that `warns` is the reviewer's to judge. */
  readonly state: "passes" | "blocks" | "warns" | "waits"
  readonly text: string
}

const gate = (ok: boolean, passed: string, failed: string, state: Gate["state"] = "blocks"): Gate =>
  ok ? { state: "passes", text: passed } : { state, text: failed }

export const gatesOf = (
  { status, approval, proposal, origin }: SessionView,
  review: Review,
  withInherited: boolean
): ReadonlyArray<Gate> => {
  const { commits, inherited, obstacles, changedWithoutSpec, landed, base, baseHead } = review
  const unspecified = changedWithoutSpec.map(({ path, nodes }) => `${path} (${nodes.join(", ")})`)
  const ahead = `${count(commits.length, "commit")} to land`
  /** The obstacles of these kinds, or else one gate that passes. */
  const unless = (
    passed: string,
    ...kinds: ReadonlyArray<Review["obstacles"][number]["kind"]>
  ): ReadonlyArray<Gate> => {
    const found = obstacles.filter(({ kind }) => kinds.includes(kind))
    return found.length === 0
      ? [gate(true, passed, "")]
      : found.map(({ text }) => gate(false, "", text.charAt(0).toUpperCase() + text.slice(1)))
  }
  return [
    status === "queued"
      ? gate(false, "", "It is waiting for a turn", "warns")
      : gate(status !== "active" && approval === null, "The turn has ended", "The agent is still working"),
    ...(status === "active" || proposal === "merge" || origin !== "dispatched" || commits.length === 0
      ? []
      : [gate(false, "", "The agent does not propose a merge", "warns")]),
    landed && commits.length === 0
      ? { state: "passes", text: "Every commit has landed" }
      : gate(commits.length > 0, ahead, "No commits to land"),
    ...(inherited.length === 0
      ? []
      : [
          gate(
            false,
            "",
            `${withInherited ? "Included, though" : "Left out, as"} it did not make them: ${listPaths(inherited.map(({ subject }) => subject))}`,
            "warns"
          )
        ]),
    ...unless("Everything is committed", "unfinished", "uncommitted", "stray", "diverged"),
    ...(baseHead === null
      ? [{ state: "waits", text: "Conflicts are looked for once a branch is named" } as const]
      : unless(`No conflict with ${base}`, "conflict")),
    ...(review.ignored.length === 0
      ? []
      : [gate(false, "", `Ignored, so they won't land: ${listPaths(review.ignored)}`, "warns")]),
    gate(
      unspecified.length === 0,
      "No code changed without its spec",
      `Changed without its spec: ${listPaths(unspecified)}`,
      "warns"
    )
  ]
}
