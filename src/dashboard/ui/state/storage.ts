import { useState } from "preact/hooks"
import { cell } from "./cell.ts"

type Area = "localStorage" | "sessionStorage"

const keyOf = (name: string) => `spex.1.${name}`

/** Storage may be switched off or full. The page then works from memory. */
export const recall = (area: Area, name: string) => {
  try {
    return window[area].getItem(keyOf(name)) ?? ""
  } catch {
    return ""
  }
}

export const remember = (area: Area, name: string, value: string) => {
  try {
    if (value === "") window[area].removeItem(keyOf(name))
    else window[area].setItem(keyOf(name), value)
  } catch {}
}

/** Text that every tab shares. */
const shared = (name: string) => {
  const value = cell(recall("localStorage", name))
  addEventListener("storage", ({ key }) => key === keyOf(name) && value.set(recall("localStorage", name)))
  // What another tab stored is never written back, as a slow tab would then undo a later change.
  const set = (next: string) => {
    remember("localStorage", name, next)
    value.set(next)
  }
  return { ...value, set }
}

/** Storage is kept apart by port, which a cookie is not. */
export const token = shared("token")
export const theme = shared("theme")
export const notifying = shared("notify")

/** Text that this tab keeps through a reload. */
export const useDraft = (name: string) => {
  const [text, setText] = useState(() => recall("sessionStorage", name))
  const set = (next: string) => {
    remember("sessionStorage", name, next)
    setText(next)
  }
  return [text, set] as const
}
