import { clip } from "../../../domain/naming.ts"
import { groupOf, groups, needsYou } from "./groups.ts"
import { leading, live } from "./live.ts"
import { repositoryName } from "./repository.ts"
import { navigate, sessionPath } from "./router.ts"
import { notifying } from "./storage.ts"
import { toast } from "./toasts.ts"

const allowed = () => "Notification" in window && Notification.permission === "granted"

export const useNotifying = () => notifying.use() === "on" && allowed()

export const setNotifying = async (on: boolean) => {
  notifying.set("")
  if (!on) return
  if ("Notification" in window) await Notification.requestPermission()
  if (!allowed()) return toast("This browser blocks notifications from the dashboard. Allow them in its site settings.")
  notifying.set("on")
  toast("You will be notified when a session asks, finishes or fails, while a tab is open.")
}

/** Only the tab that reads the stream notifies, so that there is one notice however many tabs are open. */
export const startNotifications = () =>
  live.watch(({ board }, { board: earlier }) => {
    if (!leading.get() || notifying.get() !== "on" || !allowed() || board === null || earlier === null) return
    const before = new Map(earlier.sessions.map((session) => [session.id, session]))
    // The sessions of a repository that has only now been read are not news.
    const known = new Set(earlier.repositories.flatMap(({ key, failure }) => (failure ? [] : [key])))
    for (const session of board.sessions.filter((one) => needsYou(one) && !one.stopped && known.has(one.repository))) {
      const was = before.get(session.id)
      // A request's note gains detail a moment after it is first recorded.
      const isSame = session.approval ? was?.approval?.id === session.approval.id : was?.note === session.note
      if (was && groupOf(was) === groupOf(session) && isSame) continue
      const place = repositoryName(board, session.repository)
      const notice = new Notification(
        `${groups[groupOf(session)]}: ${session.title}${place === null ? "" : ` (${place})`}`,
        {
          body: clip(session.note ?? "", 200),
          icon: "/icon.svg"
        }
      )
      notice.onclick = () => {
        focus()
        navigate(sessionPath(session))
      }
    }
  })
