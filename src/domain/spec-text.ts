/** What spex says to an agent about specs and landing. */
import type { MergeCheckFailed, MergeConflict } from "./errors/index.ts"
import { endingOf } from "./errors/index.ts"
import { limits } from "./limits.ts"
import { clip, shellWord } from "./naming.ts"
import type { Spec } from "./specs.ts"

type Given = Pick<Spec, "id" | "path" | "text">

const excerpt = ({ path, text }: Given, room: number) => {
  const shown = clip(text.trim(), room)
  return shown === text.trim() ? shown : `${shown}\n(The rest is in ${path}.)`
}

/** The prompt is never cut. The spec gets the room that is left, and at worst only its path or nothing. */
export const withSpec = (prompt: string, spec: Given, limit: number) => {
  const lead = `${prompt}\n\nThis session holds the spec node "${spec.id}". Keep its spec, ${spec.path}, true to the code.`
  const room = limit - lead.length - spec.path.length - 30
  return room > 1 ? `${lead}\n\n${excerpt(spec, room)}` : lead.length <= limit ? lead : prompt
}

export const denialReason = (specs: ReadonlyArray<Given>) =>
  [
    "This edit was not made: it touches files that a spec governs. Read what follows, then make the edit again; it " +
      "will go through. If it changes what a spec describes, change that spec too.",
    ...specs.map(
      (spec) =>
        `Spec "${spec.id}" (${spec.path}):\n${excerpt(spec, Math.floor(limits.denialCharacters / specs.length))}`
    )
  ].join("\n\n")

export const sendBackMessage = (failure: MergeConflict | MergeCheckFailed) => {
  const update = `Run "git merge ${shellWord(failure.branch)}" in your worktree (only if it can't write a folder that your sandbox protects, ask for escalated permissions)`
  if (failure._tag === "MergeConflict" && failure.paths.length === 0)
    return `Your work did not land: it has to have what ${failure.branch} has gained since. ${update}, and declare again.`
  return failure._tag === "MergeConflict"
    ? `Your work did not land: it conflicts with ${failure.branch} in these files.\n\n${failure.paths.slice(0, 200).join("\n")}\n\n` +
        `${update}, resolve the conflicts, commit, and declare again.`
    : `Your work did not land: merged with ${failure.branch}, "${failure.command}" ${endingOf(failure)}. ` +
        `${update}, fix the cause, commit, and declare again. Its output ended:\n\n${failure.output.replace(/[\0\p{Surrogate}]/gu, "")}`
}
