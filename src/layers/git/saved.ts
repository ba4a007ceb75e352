/** The refs under which closed sessions' unlanded work is saved. */
import { Effect } from "effect"
import { fields, git } from "./command.ts"
import type { Repository } from "./repository.ts"

export const savedRefs = ({ root }: Repository) =>
  Effect.map(git(root, ["for-each-ref", "--format=%(refname)", "refs/spex/"]), (out) => fields(out, "\n"))

export const savedBytes = ({ root }: Repository, refs: ReadonlyArray<string>) => {
  const measure = ["rev-list", "--disk-usage", "--objects", "--missing=allow-any"]
  return Effect.map(git(root, [...measure, ...refs, "--not", "--branches", "--tags", "--remotes", "--"]), Number)
}

export const dropSaved = ({ root }: Repository, refs: ReadonlyArray<string>) =>
  Effect.asVoid(
    git(root, ["update-ref", "--no-deref", "--stdin"], { input: refs.map((ref) => `delete ${ref}\n`).join("") })
  )
