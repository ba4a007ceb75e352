import { Schema } from "effect"
import { shellWord, shortId } from "./naming.ts"
import { Usage } from "./observation.ts"
import type { Session } from "./record/session.ts"
import { viewOf } from "./record/view.ts"

const MaybeText = Schema.NullOr(Schema.String)

/** What became of a session's work when it was closed. */
export const Closing = Schema.Struct({
  closedAt: Schema.String,
  /** The last commit of the session's branch. */
  head: MaybeText,
  /** The base's commit that holds all of the session's commits. */
  landed: MaybeText,
  rescued: Schema.Array(Schema.Struct({ ref: Schema.String, nested: MaybeText })),
  /** The folder with the ignored files that the worker made or changed. */
  kept: MaybeText,
  usage: Schema.NullOr(Usage),
  /** Why the agent's side of the conversation is not in the archive. */
  historyError: MaybeText
})
export type Closing = typeof Closing.Type

export interface Archived extends Closing {
  readonly session: Session
}

/**
 * Each saved ref, with a shell command that gets its work back. It works from any folder and any number of times, as it
 * names the repository and makes a new folder beside it. One for a nested repository is run in a clone of that.
 */
export const withRestoreCommands = (root: string, id: string, rescued: Closing["rescued"]) => {
  const template = shellWord(`${root.slice(0, root.lastIndexOf("/"))}/rescued-${shortId(id)}.XXXXXX`)
  return rescued.map(({ ref, nested }) => ({
    ref,
    nested,
    restore:
      nested === null
        ? `cd "$(mktemp -d ${template})" && git -C ${shellWord(root)} worktree add --detach "$PWD" ${ref}`
        : `git fetch ${shellWord(root)} ${ref}`
  }))
}

/** The public shape of a closed session: an open one's fields as they last stood, and what became of its work. */
export const closedViewOf = (root: string, { session, ...closing }: Archived, revertedBy: string | null = null) => ({
  ...viewOf(session, {
    ...{ liveness: "offline", server: null },
    landing: { isOnBase: session.landing.landed !== null, isAll: closing.landed !== null, revertedBy }
  }),
  ...closing,
  ...{ landed: revertedBy === null ? closing.landed : null, need: null },
  closed: true as const,
  rescued: withRestoreCommands(root, session.id, closing.rescued)
})
export type ClosedView = ReturnType<typeof closedViewOf>
