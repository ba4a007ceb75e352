import { count } from "../../../../domain/naming.ts"
import { listPaths } from "../../../../domain/work.ts"
import type { Review, SessionView } from "../../../protocol.ts"
import { hasNothingToLand } from "./reading.ts"

type Kind = Review["obstacles"][number]["kind"]

export interface Gate {
  /** A gate that `blocks` would make a merge refuse. One that `warns` is the reviewer's to judge. */
  readonly state: "passes" | "blocks" | "warns" | "waits"
  readonly text: string
  readonly obstacle?: Kind
}

/** These keep work from being merged here, and not from being pushed. */
export const leavesPushOpen = ({ obstacle }: Gate) => obstacle === "remoteBase" || obstacle === "parent"

const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1)

const only = (isSo: unknown, state: Gate["state"], text: string): ReadonlyArray<Gate> => (isSo ? [{ state, text }] : [])

/** What blocks is the review's own list of obstacles. The rest says what is in order, and what to look at. */
export const gatesOf = (
  { status, proposal, origin }: SessionView,
  review: Review,
  withInherited: boolean
): ReadonlyArray<Gate> => {
  const { commits, inherited, obstacles, holds, ignored, changedWithoutSpec, landed, base, baseHead } = review
  const lacks = (...kinds: ReadonlyArray<Kind>) => !obstacles.some(({ kind }) => kinds.includes(kind))
  const [isPending, unspecified] = [
    !hasNothingToLand(review),
    changedWithoutSpec.map(({ path, nodes }) => `${path} (${nodes.join(", ")})`)
  ]
  const others = `${withInherited ? "Included, though" : "Left out, as"} it did not make them`
  return [
    // The page's own switch settles inherited commits.
    ...obstacles.flatMap(({ kind, text }) =>
      kind === "inherited" ? [] : [{ state: "blocks", text: capital(text), obstacle: kind } as const]
    ),
    ...holds.flatMap(({ text }) => only(true, "warns", `Held from landing by itself, as ${text}`)),
    ...only(lacks("queued", "working"), "passes", "The turn has ended"),
    ...only(
      status !== "active" && proposal !== "merge" && origin === "dispatched" && isPending,
      "warns",
      "The agent does not propose a merge"
    ),
    ...only(
      isPending || landed,
      "passes",
      isPending ? `${count(commits.length, "commit")} to land` : "Every commit has landed"
    ),
    ...only(inherited.length, "warns", `${others}: ${listPaths(inherited.map(({ subject }) => subject))}`),
    ...only(lacks("unfinished", "uncommitted", "stray", "diverged"), "passes", "Everything is committed"),
    ...only(baseHead === null, "waits", "Conflicts are looked for once a branch is named"),
    ...only(baseHead !== null && lacks("conflict"), "passes", `No conflict with ${base}`),
    ...only(ignored.length, "warns", `Ignored, so they won't land: ${listPaths(ignored)}`),
    ...only(unspecified.length, "warns", `Changed without its spec: ${listPaths(unspecified)}`),
    ...only(unspecified.length === 0, "passes", "No code changed without its spec")
  ]
}
