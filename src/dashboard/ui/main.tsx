import { MapPinOff, Unplug } from "lucide-preact"
import { render } from "preact"
import { useEffect, useErrorBoundary } from "preact/hooks"
import { BoardPage } from "./pages/board/page.tsx"
import { ClosedPage } from "./pages/closed/list.tsx"
import { ImportPage } from "./pages/import.tsx"
import { Locked } from "./pages/locked.tsx"
import { NewSession } from "./pages/new-session.tsx"
import { ReportPage } from "./pages/report/page.tsx"
import { SessionPage } from "./pages/session/page.tsx"
import { SpecsPage } from "./pages/specs.tsx"
import { Shell, Title } from "./parts/shell.tsx"
import { Busy, Empty, Failure } from "./parts/states.tsx"
import { unreachable } from "./state/api.ts"
import { startAttempts } from "./state/attempts.ts"
import { startFocus } from "./state/focus.ts"
import { startKeyboard } from "./state/keyboard.ts"
import { live, startLive } from "./state/live.ts"
import { startNotifications } from "./state/notifications.ts"
import { InRepository, inRepository } from "./state/repository.ts"
import { path, replaceAddress, startRouter } from "./state/router.ts"
import { theme } from "./state/storage.ts"

const Page = () => {
  const { link, board } = live.use()
  const [here = ""] = path.use().split("?")
  const [crash, reset] = useErrorBoundary()
  if (crash) {
    const retry = (
      <button type="button" class="small" onClick={reset}>
        Try again
      </button>
    )
    return <Failure problem={{ tag: "Unexpected", message: `This page could not be drawn: ${crash}` }} action={retry} />
  }
  if (link === "refused") return <Locked />
  if (board === null && link !== "lost") return <Busy>Connecting</Busy>
  if (board === null) {
    return (
      <Empty icon={Unplug} title="No connection">
        <p>{unreachable.message}</p>
      </Empty>
    )
  }

  if (here === "/") return <BoardPage board={board} />
  if (here === "/closed") return <ClosedPage board={board} />
  if (here === "/report") return <ReportPage board={board} />
  if (here === "/import") return <ImportPage board={board} />
  if (here === "/new") return <NewSession board={board} />
  const [, id, review] = /^\/sessions\/([^/]+)(\/review)?$/.exec(here) ?? []
  if (id !== undefined) return <SessionPage key={id} selector={id} reviewing={review !== undefined} board={board} />
  const specs = /^\/specs(?:\/([^/]+))?$/.exec(here)
  if (specs !== null) return <SpecsPage segment={specs[1] ?? null} board={board} />
  return (
    <Empty icon={MapPinOff} title="There is no such page">
      <Title text="Not found" />
      <a class="button" href="/">
        Back to the board
      </a>
    </Empty>
  )
}

/** A session's page is about that session's repository, and any other about the one in its address. */
const App = () => {
  const { board } = live.use()
  const { pathname, searchParams } = new URL(path.use(), location.origin)
  const session = board?.sessions.find(({ id }) => id === pathname.split("/")[2])
  // Once the session is closed, only the address says whose it was.
  useEffect(() => {
    if (session) replaceAddress(inRepository(session.repository, pathname))
  }, [session?.repository, pathname])
  return (
    <InRepository.Provider
      value={session?.repository ?? searchParams.get("repository") ?? board?.repositories[0]?.key ?? ""}
    >
      <Shell>
        <Page />
      </Shell>
    </InRepository.Provider>
  )
}

const applyTheme = (chosen: string) => {
  document.documentElement.dataset.theme = chosen
}

applyTheme(theme.get())
theme.watch(applyTheme)
startRouter()
startAttempts()
startFocus()
startLive()
startKeyboard()
startNotifications()
render(<App />, document.body)
