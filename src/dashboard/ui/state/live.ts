/**
 * A browser allows six connections to a host, so tabs can't each hold an event stream. The tab that holds a lock reads
 * the one stream and passes it on. When that tab closes or is frozen, the lock goes to another.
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
  if (leading.get() && now.link !== link) publish({ ...now, link, lostAt: now.lostAt ?? heardAt })
}

const listen = async (abort: AbortController) => {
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
      else tabs.postMessage("alive")
    }
    lose("lost", heardAt)
  } catch {
    lose("lost", heardAt)
  } finally {
    clearTimeout(watchdog)
    abort.abort()
  }
}

let retry = () => {}

const lead = async (steal: boolean) => {
  let held = true
  let stream = new AbortController()
  const readOn = async () => {
    leading.set(true)
    while (held) {
      const prompted = new Promise<void>((resolve) => {
        retry = resolve
      })
      stream = new AbortController()
      await listen(stream)
      await Promise.race([prompted, sleep(1000)])
    }
  }
  // This ends only when another tab takes the lock away. A thief still has its own place in the queue.
  await navigator.locks.request("spex.events", { steal }, readOn).catch(() => {})
  held = false
  leading.set(false)
  stream.abort()
  if (!steal) void lead(false)
}

export const startLive = () => {
  let silentTicks = 0
  tabs.onmessage = ({ data }: MessageEvent<Live | "hello" | "alive">) => {
    if (data !== "hello") silentTicks = 0
    if (typeof data === "object") live.set(data)
    if (data !== "hello" || !leading.get()) return
    publish(live.get())
    if (live.get().link === "lost") retry()
  }
  tabs.postMessage("hello")

  // A browser slows a hidden tab's timers and may freeze it, so a tab that is being looked at prompts or replaces it.
  setInterval(() => {
    if (leading.get() || document.hidden) return
    if (live.get().link !== "live") tabs.postMessage("hello")
    if (++silentTicks * 1000 <= silenceMs + 2000) return
    silentTicks = 0
    void lead(true)
  }, 1000)

  token.watch(() => {
    if (live.get().link === "refused") live.set({ ...live.get(), link: "connecting" })
    retry()
  })
  void lead(false)
}
