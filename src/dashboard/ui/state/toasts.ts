import { cell } from "./cell.ts"

export interface Toast {
  readonly text: string
  /** It stays until it is dismissed. */
  readonly lasting: boolean
}

export const toasts = cell<ReadonlyArray<Toast>>([])

export const dismiss = (one: Toast) => toasts.set(toasts.get().filter((other) => other !== one))

export const toast = (text: string, lasting = false) => {
  const one = { text, lasting }
  toasts.set([...toasts.get(), one])
  if (!lasting) setTimeout(() => dismiss(one), 6000)
}
