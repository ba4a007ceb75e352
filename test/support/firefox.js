// Drives an ordinary Firefox through WebDriver BiDi. Playwright needs commands that the ESR doesn't have.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdirSync } from "node:fs"
import { expect, onTestFinished, vi } from "vitest"
import { WebSocket } from "ws"

/** Runs in the page: brings an element into view, and lets the next click through only if it is on that element. */
const aim = `(element) => {
  element.scrollIntoView({ block: "center" })
  window.onlyOnTarget ??= (event) => {
    window.target.wasClicked = window.target.contains(event.target)
    if (window.target.wasClicked) return
    event.preventDefault()
    event.stopImmediatePropagation()
  }
  window.target = element
  window.addEventListener("click", window.onlyOnTarget, { capture: true, once: true })
}`

/** One tab of a fresh profile, for the rest of the test. The test fails if the page throws or logs an error. */
export const openFirefox = async ({ home, env, write }, url) => {
  const profile = `${home}/firefox`
  mkdirSync(profile)
  write(`${profile}/user.js`, 'user_pref("network.dns.disabled", true);\n')
  const child = spawn("firefox-esr", ["--headless", "--profile", profile, "--remote-debugging-port", "0"], {
    env: { PATH: process.env.PATH, HOME: home, LANG: env.LANG },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true
  })
  const ended = once(child, "exit")
  const faults = []
  onTestFinished(async () => {
    process.kill(-child.pid, "SIGKILL")
    await ended
    expect(faults).toEqual([])
  })
  let printed = ""
  child.stderr.on("data", (chunk) => (printed += chunk))
  await expect.poll(() => printed).toMatch(/listening on ws:\S+\n/)

  const socket = new WebSocket(`${/ws:\S+/.exec(printed)[0]}/session`)
  await once(socket, "open")
  const waiting = []
  socket.on("error", (error) => faults.push(String(error)))
  socket.on("message", (data) => {
    const { id, method, params, ...answer } = JSON.parse(data)
    if (method === "log.entryAdded" && params.level === "error") faults.push(params.text)
    waiting[id]?.(answer)
  })
  const send = async (method, params) => {
    const { error, message, result } = await new Promise((answered) =>
      socket.send(JSON.stringify({ id: waiting.push(answered) - 1, method, params }))
    )
    if (error) throw new Error(`${method}: ${message}`)
    return result
  }

  await send("session.new", { capabilities: {} })
  await send("session.subscribe", { events: ["log.entryAdded"] })
  const { context } = await send("browsingContext.create", { type: "tab" })
  await send("browsingContext.navigate", { context, url, wait: "complete" })

  /** The first element that matches a selector and holds a text, once there is one. */
  const find = (selector, text = "") =>
    vi.waitFor(
      async () => {
        const expression = `[...document.querySelectorAll(${JSON.stringify(selector)})].find((one) => one.textContent.includes(${JSON.stringify(text)})) ?? document.body.innerText`
        const { result } = await send("script.evaluate", { expression, target: { context }, awaitPromise: false })
        expect(result?.type, `${selector} with "${text}", in a page that reads: ${result?.value}`).toBe("node")
        return { sharedId: result.sharedId }
      },
      { timeout: 60_000 }
    )
  const perform = (type, actions) => send("input.performActions", { context, actions: [{ type, id: type, actions }] })
  const callOn = async (element, functionDeclaration) => {
    const call = { functionDeclaration, arguments: [element], target: { context }, awaitPromise: false }
    return (await send("script.callFunction", call)).result
  }

  return {
    find,
    /** The page can shift between aiming and pressing. As in Playwright, such a press is swallowed and made again. */
    click: (selector, text) =>
      vi.waitFor(
        async () => {
          const element = await find(selector, text)
          await callOn(element, aim)
          await perform("pointer", [
            { type: "pointerMove", x: 0, y: 0, origin: { type: "element", element } },
            { type: "pointerDown", button: 0 },
            { type: "pointerUp", button: 0 }
          ])
          expect((await callOn(element, "(element) => element.wasClicked")).value, `a click on ${selector}`).toBe(true)
        },
        { timeout: 90_000 }
      ),
    type: (text) =>
      perform(
        "key",
        [...text].flatMap((value) => ["keyDown", "keyUp"].map((type) => ({ type, value })))
      )
  }
}
