import { existsSync, readdirSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { Effect } from "effect"
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest"
import { newSession } from "../../src/domain/record/session.ts"
import { asking, standingShownAs } from "../../src/domain/record/standing.ts"
import { amend } from "../../src/domain/record/transition.ts"
import { SessionStore } from "../../src/services/index.ts"
import { describeInBrowser, gone, launchBrowser, openTab, press, row, says } from "../support/browser.js"
import { startDashboard } from "../support/dashboard.js"
import { processesIn } from "../support/processes.js"
import { openProject } from "../support/project.js"

describeInBrowser("the board", () => {
  let project
  let dashboard
  let browser
  const idOf = (n) => `${String(n).padStart(6, "0")}00-0000-4000-8000-000000000000`
  const store = (use) => project.live(Effect.flatMap(SessionStore, use))
  const set = (n, fields) => store(({ update }) => update(idOf(n), amend(fields)))

  /** Records of finished z-code runs, which need no process. */
  const record = (n) => {
    const launcher = { name: "zcode", harness: "zcode", command: ["zcode"], settings: {} }
    const place = { worktree: `${project.root}/gone`, branch: null, base: null, baseCommit: null }
    const shown = { status: ["asking", "awaiting", "error", "awaiting"][n % 4], proposal: null, note: `note ${n}` }
    const state = { standing: standingShownAs(shown, null), stopped: n % 4 === 3 }
    const title = `Task ${n}: ${n % 5 === 0 ? "上传失败时重试".repeat(12) : "tidy up"}`
    return {
      session: newSession(
        { id: idOf(n), title, launcher, origin: "dispatched", ...place, state },
        new Date().toISOString()
      ),
      events: []
    }
  }

  beforeAll(async () => {
    project = await openProject({ sandbox: false })
    await store(({ create }) =>
      Effect.forEach(
        Array.from({ length: 200 }, (_, n) => record(n)),
        create
      )
    )
    ;[dashboard, browser] = await Promise.all([startDashboard(project), launchBrowser()])
  })
  afterAll(async () => {
    await Promise.all([browser.close(), dashboard.end()])
    await project.close()
  })

  it("groups 200 sessions, and can be filtered and opened from the keyboard", async () => {
    const page = await openTab(browser, dashboard)
    for (const group of ["Asking", "Ready to review", "Error", "Stopped"])
      await expect.poll(() => row(page, group, "Task").count()).toBe(50)
    await page.keyboard.press("/")
    await page.keyboard.type("TASK 117:")
    await expect.poll(() => page.getByRole("listitem").count()).toBe(1)
    await page.keyboard.press("Escape")
    const filter = page.getByLabel("Filter sessions")
    expect(await filter.inputValue()).toBe("TASK 117:")
    for (const key of ["j", "Enter"]) await page.keyboard.press(key)
    await says(page.getByRole("heading", { level: 1 }), "Task 117")
    await page.keyboard.press("?")
    await says(page.getByRole("dialog"), "Go to the board")
    await page.keyboard.press("Escape")
    await page.goBack()
    await says(page.locator(":focus"), /^Task 117/)

    await set(40, { node: "uploads" })
    for (const [words, rows] of Object.entries({ asking: 50, "#uploads": 1, "ready to review": 50 })) {
      await filter.fill(words)
      await expect.poll(() => page.getByRole("listitem").count()).toBe(rows)
    }
    // Only the end of a title tells it from the next.
    await set(41, { title: `${"Move the settings page to the new layout, and ".repeat(3)}alpha` })
    await filter.fill("alpha")
    for (const width of [1280, 360]) {
      await page.setViewportSize({ width, height: 800 })
      const title = page.getByRole("link", { name: "alpha" })
      expect(await title.evaluate(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)).toBe(0)
      await says(page.locator(".row code:visible"), "000041")
    }
    await set(40, { node: null })

    // The keyboard keeps its place when its row changes group.
    await filter.fill("Task 12")
    await row(page, "Asking", "Task 12:").getByRole("link").first().focus()
    await set(12, { state: { standing: { kind: "failed", note: "It broke." } } })
    await says(row(page, "Error", "Task 12:").locator(":focus"), "Task 12:")
  })

  it("disables the composer for z-code with the reason, and never shows unseen sub-agents as none", async () => {
    const page = await openTab(browser, dashboard, { path: "/sessions/000001" })
    const { message } = await project.fails(["session", "send", idOf(1), "hello"])
    const hint = await page.locator(".composer small").textContent()
    expect(hint).toMatch(/zcode|z-code/)
    expect(message).toContain(hint)
    expect(await page.getByLabel("Message").isDisabled()).toBe(true)
    await says(page.getByRole("region", { name: "Sub-agents" }), /floor tier.*can't be seen/)
  })

  it("fits a phone on every page, and follows or overrides the system's theme", async () => {
    const page = await openTab(browser, dashboard, { viewport: { width: 360, height: 740 }, colorScheme: "dark" })
    const pages = {
      "/": "Task 5",
      "/new": "This will run",
      [`/sessions/${idOf(5)}`]: "floor tier",
      [`/sessions/${idOf(5)}/review`]: "Nothing to review",
      "/report": "need you",
      "/import": "Show the tasks",
      "/closed": "No session has been closed",
      "/specs": "has no specs",
      "/nowhere": "no such page"
    }
    for (const [path, text] of Object.entries(pages)) {
      await page.goto(dashboard.origin + path)
      await says(page.getByRole("main"), text)
      expect([path, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([path, 360])
    }
    const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)[0]))
    expect(await brightness()).toBeLessThan(50)
    await page.getByRole("button", { name: "Theme: system" }).click()
    await page.reload()
    expect(await brightness()).toBeGreaterThan(200)
  })

  it("serves ten tabs over one stream, which outlives the tab that held it", async () => {
    const first = await openTab(browser, dashboard)
    await says(first.getByRole("banner"), "Live")
    const streams = []
    first.context().on("request", (request) => request.url().endsWith("/api/events") && streams.push(request))
    const tabs = []
    for (let n = 0; n < 9; n++) {
      tabs.push(await first.context().newPage())
      await tabs[n].goto(`${dashboard.origin}/sessions/${idOf(8)}`)
      await says(tabs[n].getByRole("region", { name: "Sub-agents" }), "tier")
    }
    expect(streams).toHaveLength(0)
    await first.close()
    await set(8, { gates: { toolFailures: { count: 3, lastError: "no such tool", lastCallId: null } } })
    for (const tab of tabs) await says(tab.getByRole("main"), "Stuck: 3 tool calls failed in a row. no such tool")
    expect(streams).toHaveLength(1)
  })

  it("takes the stream from a tab that has frozen, and stays open when an old link is followed", async () => {
    const frozen = await openTab(browser, dashboard)
    await says(frozen.getByRole("banner"), "Live")
    const page = await frozen.context().newPage()
    await page.goto(`${dashboard.origin}/sessions/${idOf(20)}#token=from-an-earlier-run`)
    await says(page.getByRole("region", { name: "Sub-agents" }), "tier")
    const debug = await frozen.context().newCDPSession(frozen)
    await debug.send("Debugger.enable")
    await Promise.all([new Promise((paused) => debug.once("Debugger.paused", paused)), debug.send("Debugger.pause")])
    await set(20, { title: "Renamed while frozen" })
    await says(page.getByRole("main"), "Renamed while frozen")
    await debug.send("Debugger.resume")
    await set(20, { title: "Renamed after the thaw" })
    for (const tab of [frozen, page]) await says(tab.getByRole("main"), "Renamed after the thaw")
  })

  it("keeps the token out of the address and of every request but its own header", async () => {
    const page = await openTab(browser, dashboard, { path: "/new" })
    await says(page.getByRole("main"), "This will run")
    expect(page.url()).toBe(`${dashboard.origin}/new`)
    const requests = []
    page.on("request", (request) => requests.push(request))
    await page.reload()
    await says(page.getByRole("main"), "This will run")
    expect(requests.length).toBeGreaterThan(3)
    for (const request of requests) {
      const { authorization: _, ...headers } = request.headers()
      expect(JSON.stringify([request.url(), headers])).not.toContain(dashboard.token)
    }
  })

  it("says when it is stale, reconnects by itself, and asks for a new run's link", async () => {
    const own = await startDashboard(project)
    onTestFinished(() => own.end("SIGKILL"))
    const page = await openTab(browser, own)
    await says(page.getByRole("banner"), "Live")
    process.kill(own.pid, "SIGSTOP")
    await says(page.getByRole("alert"), "This page is stale")
    await set(16, { state: { standing: asking("question", "written meanwhile") } })
    process.kill(own.pid, "SIGCONT")
    await says(row(page, "Asking", "Task 16:"), "written meanwhile")
    expect(await page.getByRole("alert").count()).toBe(0)

    await own.end()
    await says(page.getByRole("alert"), "This page is stale")
    const next = await startDashboard(project, ["dashboard", "--port", own.port])
    onTestFinished(() => next.end())
    await says(page.getByRole("alert"), "is from an earlier run")
    await page.getByLabel("Link or token").fill("a-wrong-guess")
    await page.keyboard.press("Enter")
    await says(page.getByRole("alert"), "What you entered is not this run's token")
    await page.getByLabel("Link or token").fill(next.url)
    expect(await page.getByRole("listitem").count()).toBe(0)
    await page.keyboard.press("Enter")
    await says(page.getByRole("main"), "200 sessions")
  })

  it("names a corrupt record, shows the others, and mends or closes it", async () => {
    const page = await openTab(browser, dashboard)
    const file = readdirSync(project.stateDir(), { recursive: true }).find(
      (name) => name.includes(idOf(199)) && name.endsWith(".json")
    )
    writeFileSync(`${project.stateDir()}/${file}`, "{")
    await says(page.getByRole("alert"), file)
    await says(page.getByRole("main"), "199 sessions")
    expect(await page.getByRole("alert").textContent()).not.toContain("--fix")
    await press(page, "Mend")
    await says(page.getByRole("main"), "200 sessions")

    // With its spare copy gone too, it can't be rebuilt.
    writeFileSync(`${project.stateDir()}/runs/${idOf(199)}/identity.json`, "{")
    writeFileSync(`${project.stateDir()}/${file}`, "{")
    await press(page, "Save its work and close")
    await gone(page.getByRole("alert"))
    expect(existsSync(`${project.stateDir()}/${file}`)).toBe(false)
  })

  it("is populated by the demo, which needs no agent on the PATH and leaves nothing behind", async () => {
    const PATH = project.env.PATH.split(":")
      .filter((folder) => !existsSync(`${folder}/codex`))
      .join(":")
    const demo = await startDashboard({ ...project, env: { ...project.env, PATH } }, [
      "demo",
      "--dashboard",
      "--port",
      "0"
    ])
    onTestFinished(() => demo.end())
    const page = await openTab(browser, demo)
    await expect
      .poll(() =>
        page
          .locator(".group h2")
          .allInnerTexts()
          .then((all) => all.map((text) => text.replace(/\s+/g, " ").trim()))
      )
      .toEqual(["Asking 2", "Ready to review 2", "Error 1", "Working 1", "Queued 2", "Stopped 1", "Landed 1"])
    await says(row(page, "Queued", "Show upload progress"), /Waits for "Retry failed uploads" \(\w+\) to land/)
    await says(row(page, "Queued", "Index the captions"), "Waits for a slot")
    await says(row(page, "Ready to review", "Retry failed uploads"), /check passed.*codex-headless/)
    await says(row(page, "Ready to review", "Make search"), "claude-headless")
    const [{ worktree }] = (await demo.api("/sessions")).json
    const root = dirname(worktree.split("/projects/")[0])
    expect(existsSync(root)).toBe(true)
    expect(processesIn(root)).not.toEqual([])
    await demo.end("SIGHUP")
    await expect.poll(() => processesIn(root)).toEqual([])
    expect(existsSync(root)).toBe(false)
  })
})
