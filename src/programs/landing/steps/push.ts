/** Working out what a session may push, and where. */
import { Effect } from "effect"
import {
  InheritedCommits,
  NothingToMerge,
  PushDiffers,
  PushRefused,
  RemoteDiverged
} from "../../../domain/errors/index.ts"
import type { RemoteBranch } from "../../../domain/pull-request.ts"
import type { Session } from "../../../domain/record/session.ts"
import { listPaths } from "../../../domain/work.ts"
import type { Commit } from "../../../services/index.ts"
import { type Commitment, Landing, Remotes, SessionStore } from "../../../services/index.ts"

export interface Inheritance {
  readonly ownOnly?: boolean | undefined
  readonly withInherited?: boolean | undefined
}

/** The open session that this one is still stacked on. */
export const parentOf = ({ stack, base }: Session) =>
  Effect.gen(function* () {
    if (stack === null) return null
    const read = (yield* SessionStore).read(stack.parent)
    const parent = yield* Effect.catchTag(read, "UnknownSession", () => Effect.succeed(null))
    return parent?.branch === base ? parent : null
  })

/** A parent's branch may be on the remote as a signed or rebased copy, which then stands for the parent's commits. */
const asOnRemote = (session: Session) =>
  Effect.map(parentOf(session), (parent): Session => {
    if (!parent?.landing.pushed) return session
    const { head, commit } = parent.landing.pushed
    return { ...session, stack: { parent: parent.id, landed: { head, commit } } }
  })

/**
 * `published` is where the session's branch stands on the remote. Both it and the target have been fetched. `shown` are
 * the commits of the review that the push is pinned to, if it is.
 */
export const planPush = (
  session: Session,
  head: string,
  place: { readonly target: RemoteBranch; readonly remote: string; readonly published: string | null },
  { ownOnly, withInherited = false }: Inheritance,
  how: Commitment,
  shown: ReadonlyArray<Commit> | null
) =>
  Effect.gen(function* () {
    const [landing, remotes] = yield* Effect.all([Landing, Remotes])
    const { id: sessionId } = session
    const { pushed } = session.landing
    const { target, remote, published } = place
    const checkout = yield* asOnRemote(session)
    const previewOf = (all: boolean) => landing.preview(checkout, head, { into: target.name, withInherited: all })

    const own = yield* previewOf(false)
    // A reviewer's commits, which the worker has merged, are on the pull request already.
    const unpublished = published === null ? own.inherited : yield* remotes.lacking(published, own.inherited)
    if (unpublished.length > 0 && !ownOnly && !withInherited) {
      return yield* new InheritedCommits({ sessionId, branch: target.name, commits: unpublished })
    }
    const preview = own.inherited.length === 0 || ownOnly ? own : yield* previewOf(true)
    const { onto, conflicts } = preview
    if (preview.commits.length === 0) return yield* new NothingToMerge({ sessionId })
    const unseen = shown === null ? [] : preview.commits.filter(({ id }) => !shown.some((one) => one.id === id))
    const news = published === null ? unseen : yield* remotes.lacking(published, unseen)
    if (news.length > 0)
      return yield* new PushDiffers({
        sessionId,
        target: target.name,
        commits: listPaths(news.map(({ subject }) => `"${subject}"`))
      })

    // A first push takes over nobody's branch, even one that it would only add to.
    if (pushed === null && published !== null) {
      const isOurs = (yield* remotes.commitsOn(session, published, [onto])).some(({ isOwn }) => isOwn)
      const detail = `it already has a branch ${session.branch}, with none of this session's commits`
      if (!isOurs) return yield* new PushRefused({ remote, detail })
    }

    const isOnRemote = pushed?.head === head && pushed.target.name === target.name && pushed.commit === published
    const commit =
      isOnRemote && !ownOnly && !withInherited
        ? published
        : yield* remotes.commitToPush(checkout, preview, how, published)
    if (commit === onto) return yield* new NothingToMerge({ sessionId })

    if (published !== null && published !== commit) {
      const kept = [onto, commit, ...(pushed === null ? [] : [pushed.onto])]
      const others = (yield* remotes.commitsOn(session, published, kept)).filter(({ isOwn }) => !isOwn)
      const commits = listPaths(others.map(({ id, subject }) => `${id.slice(0, 12)} "${subject}"`))
      if (others.length > 0)
        return yield* new RemoteDiverged({ sessionId, name: `${remote}/${session.branch}`, commits })
    }
    return { commit, onto, conflicts }
  })
