import { useRepository } from "../../state/repository.ts"
import { reviewPath, sessionPath } from "../../state/router.ts"

export const SessionTabs = ({ session, reviewing }: { session: { readonly id: string }; reviewing: boolean }) => {
  const { here } = useRepository()
  return (
    <nav class="tabs" aria-label="Session">
      <a href={here(sessionPath(session))} aria-keyshortcuts="c" aria-current={reviewing ? undefined : "page"}>
        Conversation
      </a>
      <a href={here(reviewPath(session))} aria-keyshortcuts="r" aria-current={reviewing ? "page" : undefined}>
        Review
      </a>
    </nav>
  )
}
