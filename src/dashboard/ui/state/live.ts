/**
 * A browser allows six connections to a host, so tabs can't each hold an event stream. The tab that holds a lock reads
 * the one stream and passes it on. When that tab closes, the lock goes to another.
 */
import type { Board } from "../../protocol.ts"
import { authorisation, sleep } from "./api.ts"
import { cell } from "./cell.ts"
import { token } from "./storage.ts"

export interface Live {
  readonly link: "connecting" | "live" | "lost" | "refused"
  readonly board: Board | null
  /** When the stream was last heard from, if it has been lost since. */
  readonly lostAt: number | null
}

export const live = cell<Live>({ link: "connecting", board: null, lostAt: null })
export const leading = cell(false)

/** The server sends a line every two seconds. */
const silenceMs = 6000

const tabs = new BroadcastChannel("spex")

const publish = (next: Live) => {
  live.set(next)
  tabs.postMessage(next)
}

const lose = (link: "lost" | "refused", heardAt: number | null) => {
  const now = live.get()
  if (now.link !== link) publish({ ...now, link, lostAt: now.lostAt ?? heardAt })
}

const listen = async () => {
  const abort = new AbortController()
  let heardAt: number | null = null
  let watchdog = setTimeout(() => abort.abort(), silenceMs)
  try {
    const { status, ok, body } = await fetch("/api/events", { headers: authorisation(), signal: abort.signal })
    if (!ok || body === null) return lose(status === 401 ? "refused" : "lost", null)
    const reader = body.pipeThrough(new TextDecoderStream()).getReader()
    let rest = ""
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      heardAt = Date.now()
      clearTimeout(watchdog)
      watchdog = setTimeout(() => abort.abort(), silenceMs)
      const lines = (rest + chunk.value).split("\n")
      rest = lines.pop() ?? ""
      const data = lines.findLast((line) => line.startsWith("data: "))
      if (data !== undefined) publish({ link: "live", board: JSON.parse(data.slice(6)), lostAt: null })
    }
    lose("lost", heardAt)
  } catch {
    lose("lost", heardAt)
  } finally {
    clearTimeout(watchdog)
    abort.abort()
  }
}

export const startLive = () => {
  tabs.onmessage = ({ data }: MessageEvent<Live | "hello">) => {
    if (data !== "hello") live.set(data)
    else if (leading.get()) publish(live.get())
  }
  tabs.postMessage("hello")

  let retry = () => {}
  token.watch(() => {
    if (live.get().link === "refused") live.set({ ...live.get(), link: "connecting" })
    retry()
  })
  void navigator.locks.request("spex.events", async () => {
    leading.set(true)
    for (;;) {
      const prompted = new Promise<void>((resolve) => {
        retry = resolve
      })
      await listen()
      await Promise.race([prompted, sleep(1000)])
    }
  })
}
