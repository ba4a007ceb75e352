import { useEffect, useState } from "preact/hooks"
import { cell } from "./cell.ts"

type Area = "localStorage" | "sessionStorage"

const keyOf = (name: string) => `spex.1.${name}`

/** Storage may be switched off or full. The page then works from memory. */
const recall = (area: Area, name: string) => {
  try {
    return window[area].getItem(keyOf(name)) ?? ""
  } catch {
    return ""
  }
}

const remember = (area: Area, name: string, value: string) => {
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
/** Where the report's period begins. */
export const reportSince = shared("looked")
export const notifying = shared("notify")

const recallAll = (): Readonly<Record<string, string>> => {
  try {
    const names = Object.keys(sessionStorage).map((key) => key.slice(keyOf("").length))
    return Object.fromEntries(names.map((name) => [name, recall("sessionStorage", name)]))
  } catch {
    return {}
  }
}

/** Texts that this tab keeps through a reload, by name. An empty one is not kept. */
export const drafts = cell(recallAll())

export const draftOf = (name: string) => drafts.get()[name] ?? ""

export const setDraft = (name: string, text: string) => {
  remember("sessionStorage", name, text)
  const { [name]: _, ...others } = drafts.get()
  drafts.set(text === "" ? others : { ...drafts.get(), [name]: text })
}

export const useDraft = (name: string) => [drafts.use()[name] ?? "", (text: string) => setDraft(name, text)] as const

/** A draft that holds a list, one item a line. */
export const useListDraft = (name: string) => {
  const [text, set] = useDraft(name)
  return [text.split("\n").filter(Boolean), (items: ReadonlyArray<string>) => set(items.join("\n"))] as const
}

/** The drafts whose names start alike, and which each hold JSON. */
export const draftsUnder = <A>(prefix: string) =>
  Object.entries(drafts.get()).flatMap(([name, json]) =>
    name.startsWith(prefix) ? [{ name, value: JSON.parse(json) as A }] : []
  )

/** Text as it was when the typing last paused. */
export const useSettled = (text: string) => {
  const [settled, setSettled] = useState(text)
  useEffect(() => {
    const pause = setTimeout(() => setSettled(text), 300)
    return () => clearTimeout(pause)
  }, [text])
  return settled
}
