import { useEffect, useReducer } from "preact/hooks"

/** A value that components can follow. */
export const cell = <A>(initial: A) => {
  let value = initial
  const listeners = new Set<(next: A, previous: A) => void>()
  const watch = (listener: (next: A, previous: A) => void) => {
    listeners.add(listener)
    return () => void listeners.delete(listener)
  }
  return {
    watch,
    get: () => value,
    set: (next: A) => {
      const previous = value
      value = next
      if (next !== previous) for (const listener of listeners) listener(next, previous)
    },
    use: () => {
      const [, redraw] = useReducer((n: number, _: unknown) => n + 1, 0)
      const drawn = value
      useEffect(() => {
        if (value !== drawn) redraw(null)
        return watch(redraw)
      }, [])
      return value
    }
  }
}
