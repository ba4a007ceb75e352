/** Making a session's commits again for its target: signed, or without the history that the target is not to have. */
import { Effect } from "effect"
import type { Preview } from "../../services/index.ts"
import { asBytes, git, gitLine, readable } from "./command.ts"
import { mergeTrees, parentFlags, scratchCommit } from "./preview.ts"
import type { Listed } from "./provenance.ts"

/** A copy of a commit with its author, date and message. */
const copyOf = (root: string, id: string, tree: string, parents: ReadonlyArray<string>, sign: boolean) =>
  Effect.gen(function* () {
    const [, header = "", message] =
      /^(.*?)\n\n(.*)$/s.exec(yield* git(root, ["cat-file", "commit", id], asBytes)) ?? []
    const [, name = "", email = "", date] = /^author (.*?) ?<(.*)> (\d+ [+-]\d+)$/m.exec(header) ?? []
    const encoding = /^encoding (\S+)$/m.exec(header)?.[1] ?? "UTF-8"
    const args = ["commit-tree", sign ? "-S" : "--no-gpg-sign", ...parentFlags(parents), tree]
    const made = yield* git(root, args, {
      ...asBytes,
      input: message ?? "",
      config: [`i18n.commitEncoding=${encoding}`],
      env: { GIT_AUTHOR_NAME: readable(name), GIT_AUTHOR_EMAIL: readable(email), GIT_AUTHOR_DATE: `@${date}` }
    })
    return made.trim()
  })

/** The same history with every commit signed. `commits` come parents first. Gives its tip. */
export const signHistory = (root: string, commits: ReadonlyArray<Listed>, head: string) =>
  Effect.gen(function* () {
    const signed = new Map<string, string>()
    for (const { id, parents } of commits) {
      const signedParents = parents.map((parent) => signed.get(parent) ?? parent)
      signed.set(id, yield* copyOf(root, id, `${id}^{tree}`, signedParents, true))
    }
    return signed.get(head) ?? head
  })

/**
 * Applies each commit in turn to the target, as a rebase does. Null unless that comes to the files that were shown,
 * which it may not if the worker resolved a conflict in a merge.
 */
export const replay = (root: string, commits: ReadonlyArray<Listed>, { onto, to }: Preview, sign: boolean) =>
  Effect.gen(function* () {
    const treeOf = (commit: string) => gitLine(root, ["rev-parse", `${commit}^{tree}`])
    let [tip, tipTree] = [onto, yield* treeOf(onto)]
    for (const { id, parents } of commits.filter((commit) => commit.parents.length < 2)) {
      if (parents.length === 0) return null
      const { tree, conflicts } = yield* mergeTrees(root, yield* scratchCommit(root, tip, parents), id)
      if (conflicts.length > 0) return null
      if (tree === tipTree) continue
      tip = yield* copyOf(root, id, tree, [tip], sign)
      tipTree = tree
    }
    return tipTree === to ? tip : null
  })
