import type { Closed } from "../../protocol.ts"
import { cell } from "./cell.ts"

export interface Toast {
  readonly text: string
  /** It holds something to copy, so it stays until it is dismissed. */
  readonly lasting: boolean
}

export const toasts = cell<ReadonlyArray<Toast>>([])

export const dismiss = (one: Toast) => toasts.set(toasts.get().filter((other) => other !== one))

export const toast = (text: string, lasting = false) => {
  const one = { text, lasting }
  toasts.set([...toasts.get(), one])
  if (!lasting) setTimeout(() => dismiss(one), 6000)
}

export const announceSaved = ({ rescued, kept }: Closed) => {
  if (kept !== null) toast(`The ignored files that it made or changed are kept in\n${kept}`, true)
  for (const { nested, restore } of rescued) {
    toast(`${nested === null ? "Its work" : `Work in ${nested}`} is saved. To get it back:\n${restore}`, true)
  }
}
