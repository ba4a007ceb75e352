import { cell } from "./cell.ts"
import { navigate } from "./router.ts"

export const showingKeys = cell(false)

export const submitKey = /Mac|iP/.test(navigator.platform) ? "⌘ ↵" : "Ctrl ↵"

/** Ctrl-Enter in any field submits its form. */
export const submitOnChord = (event: KeyboardEvent & { readonly currentTarget: HTMLFormElement }) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return
  event.preventDefault()
  event.currentTarget.querySelector<HTMLButtonElement>("button[type=submit]")?.click()
}

const step = (by: number) => {
  const stops = [...document.querySelectorAll<HTMLElement>("[data-stop]")].filter((stop) => stop.offsetParent !== null)
  const at = stops.indexOf(document.activeElement as HTMLElement)
  stops[at < 0 ? 0 : at + by]?.focus()
}

const find = (key: string) => document.querySelector<HTMLElement>(`[aria-keyshortcuts="${key}"]`)

/** No single key changes a session. */
export const shortcuts: ReadonlyArray<readonly [key: string, meaning: string, act: () => void]> = [
  ["b", "Go to the board", () => navigate("/")],
  ["s", "Go to the specs", () => find("s")?.click()],
  ["n", "Start a new session", () => find("n")?.click()],
  ["j", "Next session, file or node", () => step(1)],
  ["k", "Previous session, file or node", () => step(-1)],
  ["/", "Filter the board, or write a message", () => find("/")?.focus()],
  ["c", "Open this session's conversation", () => find("c")?.click()],
  ["r", "Open this session's review", () => find("r")?.click()],
  ["?", "Show these shortcuts", () => showingKeys.set(true)]
]

export const startKeyboard = () =>
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return
    if (document.querySelector("dialog[open]") !== null) return
    const field =
      event.target instanceof HTMLElement ? event.target.closest<HTMLElement>("input, textarea, select") : null
    if (field !== null) {
      if (event.key !== "Escape" || event.isComposing) return
      // A browser would also empty a search field, without telling the page.
      event.preventDefault()
      return field.blur()
    }
    const [, , act] = shortcuts.find(([key]) => key === event.key) ?? []
    if (act === undefined) return
    event.preventDefault()
    act()
  })
