import { chromium } from "playwright-core"
import { afterAll, beforeAll, expect, onTestFinished } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { startDashboard } from "./dashboard.js"
import { describeUnlessLacking } from "./needs.js"
import { openProject } from "./project.js"

const executablePath = process.env.SPEX_TEST_CHROMIUM || findOnPath("chromium") || findOnPath("chromium-browser")

/** A suite that needs Chromium. SPEX_TEST_CHROMIUM names one that isn't on `PATH`. */
export const describeInBrowser = (name, suite) => describeUnlessLacking(executablePath ? [] : ["chromium"], name, suite)

export const launchBrowser = () => chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] })

/**
 * A fresh profile with the dashboard open. The test fails if a page throws, breaks the content security policy or
 * asks for anything from elsewhere; such a request is never sent.
 */
export const openTab = async (browser, { url, origin }, { path = "/", ...options } = {}) => {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options })
  context.setDefaultTimeout(60_000)
  const faults = []
  context.on("weberror", (thrown) => faults.push(String(thrown.error())))
  context.on("console", (said) => /Content.Security.Policy|Trusted/i.test(said.text()) && faults.push(said.text()))
  await context.route(
    (address) => address.origin !== origin,
    (route) => {
      faults.push(`asked for ${route.request().url()}`)
      return route.abort()
    }
  )
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
  })
  const page = await context.newPage()
  await page.goto(origin + path + new URL(url).hash)
  return page
}

/** Waits until an element's text holds a string, or matches a pattern. */
export const says = (locator, wanted) =>
  expect.poll(async () => (await locator.allTextContents()).join("\n")).toMatch(wanted)

export const row = (page, group, title) =>
  page.getByRole("region", { name: group }).getByRole("listitem").filter({ hasText: title })

export const press = (within, name) => within.getByRole("button", { name, exact: typeof name === "string" }).click()

/** Waits until nothing matches. */
export const gone = (locator) => expect.poll(() => locator.count()).toBe(0)

/** Waits until an element's middle is on screen, with nothing over it. */
export const inView = (locator) =>
  expect
    .poll(() =>
      locator.evaluate((element) => {
        const { x, y, width, height } = element.getBoundingClientRect()
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2))
      })
    )
    .toBe(true)

/** A project, its dashboard and a browser, for the whole of a suite. `prepare` runs before the dashboard starts. */
export const withDashboard = (prepare = () => {}, options = {}) => {
  const here = {
    open: (path, tabOptions) => openTab(here.browser, here.dashboard, { path, ...tabOptions }),
    finished: async (...launch) => here.project.wait(await here.project.start(...launch))
  }
  beforeAll(async () => {
    here.project = await openProject({ sandbox: false, ...options })
    await prepare(here.project)
    ;[here.dashboard, here.browser] = await Promise.all([startDashboard(here.project), launchBrowser()])
  })
  afterAll(async () => {
    await Promise.all([here.browser?.close(), here.dashboard?.end()])
    await here.project.close()
  })
  return here
}
