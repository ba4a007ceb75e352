import { Bell, BellOff, Keyboard, Moon, Plus, Sun, SunMoon, X } from "lucide-preact"
import type { ComponentChildren } from "preact"
import { useEffect } from "preact/hooks"
import { needsYou } from "../state/groups.ts"
import { shortcuts, showingKeys, submitKey } from "../state/keyboard.ts"
import { live } from "../state/live.ts"
import { setNotifying, useNotifying } from "../state/notifications.ts"
import { wordsFor } from "../state/remedies.ts"
import { useRepository } from "../state/repository.ts"
import { path } from "../state/router.ts"
import { theme } from "../state/storage.ts"
import { dismiss, toasts } from "../state/toasts.ts"
import { Dialog } from "./dialog.tsx"

const useWaiting = () => live.use().board?.sessions.filter(needsYou).length ?? 0

/** The board and the report are about every repository, and each other page about one. */
const useProject = () => {
  const repositories = live.use().board?.repositories ?? []
  const { key } = useRepository()
  const isBoard = /^\/(report|$)/.test(path.use())
  return isBoard && repositories.length > 1
    ? `${repositories.length} repositories`
    : repositories.find((one) => one.key === key)?.name
}

export const Title = ({ text }: { text: string }) => {
  const waiting = useWaiting()
  const project = useProject()
  useEffect(() => {
    document.title = (waiting > 0 ? `(${waiting}) ` : "") + [text, project, "spex"].filter(Boolean).join(" · ")
  }, [text, waiting, project])
  return null
}

const ThemeButton = () => {
  const chosen = theme.use()
  const [Icon, next] = chosen === "light" ? [Sun, "dark"] : chosen === "dark" ? [Moon, ""] : [SunMoon, "light"]
  const label = `Theme: ${chosen || "system"}`
  return (
    <button type="button" class="icon" title={label} aria-label={label} onClick={() => theme.set(next)}>
      <Icon />
    </button>
  )
}

const BellButton = () => {
  const on = useNotifying()
  return (
    <button
      type="button"
      class="icon"
      title={`Notifications are ${on ? "on" : "off"}`}
      aria-label="Notifications"
      aria-pressed={on}
      onClick={() => setNotifying(!on)}
    >
      {on ? <Bell /> : <BellOff />}
    </button>
  )
}

const Shortcuts = () => (
  <Dialog title="Keyboard shortcuts" onClose={() => showingKeys.set(false)}>
    <dl class="keys">
      {[...shortcuts, [submitKey, "Send the prompt or message"], ["Esc", "Leave a field or a dialog"]].map(
        ([key, meaning]) => (
          <div key={key}>
            <dt>
              <kbd>{key}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        )
      )}
    </dl>
    <form method="dialog" class="buttons end">
      <button type="submit">Done</button>
    </form>
  </Dialog>
)

const Toasts = () => (
  <div class="toasts" aria-live="polite">
    {toasts.use().map((one) => (
      <div class="toast" key={one}>
        <p>{one.text}</p>
        <button type="button" class="icon" aria-label="Dismiss" onClick={() => dismiss(one)}>
          <X />
        </button>
      </div>
    ))}
  </div>
)

const linkText = { connecting: "Connecting", live: "Live", lost: "Stale", refused: "Locked" }

export const Shell = ({ children }: { children: ComponentChildren }) => {
  const { link, board, lostAt } = live.use()
  const here = path.use()
  const project = useProject()
  const repository = useRepository()
  const waiting = useWaiting()
  const state = link === "live" && board?.failure ? "lost" : link
  return (
    <>
      <a class="skip" href="#page">
        Skip to the page
      </a>
      <header class="top">
        <div class="bar">
          <a class="brand" href="/" aria-label="spex">
            <img src="/icon.svg" alt="" />
            <strong>spex</strong>
            {project && <span>{project}</span>}
          </a>
          <nav aria-label="Pages">
            <a href="/" aria-current={here === "/" ? "page" : undefined}>
              Board
              {waiting > 0 && (
                <span class="count" title="Sessions that need you">
                  {waiting}
                </span>
              )}
            </a>
            <a href="/report" aria-current={here.startsWith("/report") ? "page" : undefined}>
              Report
            </a>
            <a
              href={repository.here("/specs")}
              aria-keyshortcuts="s"
              aria-current={here.startsWith("/specs") ? "page" : undefined}
            >
              Specs
            </a>
            <a href={repository.here("/closed")} aria-current={here.startsWith("/closed") ? "page" : undefined}>
              Closed
            </a>
          </nav>
          <span class={`link liveness ${state}`} title={linkText[state]}>
            <span>{linkText[state]}</span>
          </span>
          <BellButton />
          <ThemeButton />
          <button
            type="button"
            class="icon wide-only"
            title="Keyboard shortcuts (?)"
            aria-label="Keyboard shortcuts"
            onClick={() => showingKeys.set(true)}
          >
            <Keyboard />
          </button>
          <a class="button primary" href={repository.here("/new")} aria-keyshortcuts="n" aria-label="New session">
            <Plus />
            <span class="wide-only">New session</span>
          </a>
        </div>
        {state === "lost" && (
          <p class="stale" role="alert">
            <strong>This page is stale.</strong>{" "}
            {link === "live"
              ? board?.failure && wordsFor(board.failure)
              : `The dashboard stopped answering${lostAt === null ? "" : ` at ${new Date(lostAt).toLocaleTimeString()}`}. Reconnecting; your sessions go on without it.`}
          </p>
        )}
      </header>
      <main id="page">{children}</main>
      {showingKeys.use() && <Shortcuts />}
      <Toasts />
    </>
  )
}
