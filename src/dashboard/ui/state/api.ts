import { useEffect, useRef, useState } from "preact/hooks"
import type { Outcome, Problem } from "../../protocol.ts"
import { token } from "./storage.ts"

export const unreachable: Problem = {
  tag: "Unreachable",
  message: 'The dashboard is not answering. Run "spex dashboard" again; no session depends on it.'
}

export const authorisation = (key = token.get()) => ({ authorization: `Bearer ${key}` })

/** A route or a page's address, with those of the parameters that have a value. */
export const withQuery = (path: string, parameters: Readonly<Record<string, string | false | null | undefined>>) => {
  const query = new URLSearchParams(
    Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, value]] : []))
  )
  return query.size === 0 ? path : `${path}?${query}`
}

export const sleep = (ms: number) => new Promise((wake) => setTimeout(wake, ms))

export const call = async <A>(
  route: string,
  body?: object,
  headers: Record<string, string> = {}
): Promise<Outcome<A>> => {
  try {
    const response = await fetch(`/api${route}`, {
      headers: { ...authorisation(), "content-type": "application/json", prefer: "respond-async", ...headers },
      ...(body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) })
    })
    const json = await response.json()
    return response.ok ? { result: json } : { error: json.error }
  } catch {
    return { error: unreachable }
  }
}

export interface Loaded<A> {
  /** The latest answer, which stays on screen while a newer one loads or fails. */
  readonly value: A | null
  readonly problem: Problem | null
  readonly reload: () => void
}

/**
 * Reads a route, and again whenever `version` changes, or `everyMs` after each answer. One request runs at a time, a
 * hidden tab waits until it is shown, and a dashboard that doesn't answer is asked again.
 */
export const useRoute = <A>(
  route: string,
  version: unknown = null,
  everyMs: number | null | ((value: A | null) => number) = null
): Loaded<A> => {
  const [state, setState] = useState<Omit<Loaded<A>, "reload"> & { route: string }>()
  const wake = useRef(() => {})
  const key = token.use()

  useEffect(() => wake.current(), [version, key])
  const pace = useRef(everyMs)
  pace.current = everyMs

  useEffect(() => {
    let mounted = true
    const loop = async () => {
      let value: A | null = null
      while (mounted) {
        const again = new Promise<void>((resolve) => {
          wake.current = resolve
        })
        const { result, error } = await call<A>(route)
        value = result ?? value
        if (mounted) setState({ route, value, problem: error ?? null })
        const ms =
          error === unreachable ? 1000 : typeof pace.current === "function" ? pace.current(value) : pace.current
        await Promise.race(ms === null ? [again] : [again, sleep(ms)])
        if (document.hidden)
          await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }))
      }
    }
    void loop()
    return () => {
      mounted = false
      wake.current()
    }
  }, [route])

  const { value = null, problem = null } = state?.route === route ? state : {}
  return { value, problem, reload: () => wake.current() }
}
