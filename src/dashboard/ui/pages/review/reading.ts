import { useEffect } from "preact/hooks"
import type { Review, SessionView } from "../../../protocol.ts"
import { useRoute, withQuery } from "../../state/api.ts"
import { useDraft, useSettled } from "../../state/storage.ts"

/** The commits of such a review, if it has any, are those that have landed. */
export const hasNothingToLand = ({ commits, showsLanded }: Review) => showsLanded || commits.length === 0

const changeIn = ({ head, base, commits, inherited, files }: Review) =>
  JSON.stringify([head, base, commits.map(({ id }) => id), inherited.map(({ id }) => id), files])

/**
 * The diff on screen, and the review as it stands now. The diff changes only when the reader asks for that, or names
 * another target, so that nothing unread can be merged.
 */
export const useReading = (session: SessionView, lastMerge: unknown) => {
  const [typed, setTyped] = useDraft(`into.${session.id}`)
  const into = useSettled(typed).trim()
  const [inherited, setInherited] = useDraft(`inherited.${session.id}`)
  const route = (tail: string) => withQuery(`/sessions/${session.id}/${tail}`, { into, withInherited: inherited })
  const shown = useRoute<Review>(route("diff"))
  const current = useRoute<Review>(
    route("review"),
    [session.updatedAt, session.landed, shown.value?.expect, lastMerge].join(),
    4000
  )
  const [read, latest] = [shown.value, current.value]

  const differs = read !== null && latest !== null && changeIn(latest) !== changeIn(read)
  const hasLanded = latest !== null && latest.head === read?.head && hasNothingToLand(latest)
  const nothingShown = read !== null && hasNothingToLand(read)
  useEffect(() => {
    if (differs && nothingShown) shown.reload()
  }, [differs, nothingShown, latest])

  const moved = differs && !hasLanded && !nothingShown
  return {
    shown,
    /** What the gates and the merge go by. It is never about anything but the diff on screen. */
    review: differs && !hasLanded ? read : (latest ?? read),
    /** The branch's newest commit. */
    head: (latest ?? read)?.head ?? null,
    /** And the target's. */
    onto: (latest ?? read)?.baseHead ?? null,
    moved: !moved ? null : latest.head === read.head ? "What would land has changed" : "The branch has moved",
    problem: shown.problem === null && current.problem?.tag !== "Unreachable" ? current.problem : null,
    target: {
      into,
      typed,
      setTyped,
      withInherited: inherited !== "",
      setWithInherited: (wanted: boolean) => setInherited(wanted ? "true" : "")
    }
  }
}

export type Reading = ReturnType<typeof useReading>
