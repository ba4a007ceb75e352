import { chromium } from "playwright-core"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { startDashboard } from "../../test/support/dashboard.js"
import { interleave } from "./measure.js"

/** Milliseconds from a record being written to Chromium having drawn its row, on a board of `count` sessions. */
export const timeBoard = async (world, { retitle }, session, count, rounds) => {
  const dashboard = await startDashboard(world)
  try {
    const executablePath = process.env.SPEX_TEST_CHROMIUM || findOnPath("chromium") || findOnPath("chromium-browser")
    const browser = await chromium.launch({ executablePath })
    try {
      const page = await browser.newPage()
      await page.goto(dashboard.url)
      await page.waitForFunction((rows) => document.querySelectorAll(".row").length === rows, count)
      let round = 0
      const change = async () => {
        const title = `Changed ${++round} times`
        const began = performance.now()
        retitle(session, title)
        await page.evaluate(
          async (wanted) => {
            const frame = () => new Promise(requestAnimationFrame)
            while (document.querySelector(`.row a[href$="${wanted.id}"]`).textContent !== wanted.title) await frame()
            await frame()
          },
          { id: session.id, title }
        )
        return performance.now() - began
      }
      return (await interleave(rounds, { change })).change
    } finally {
      await browser.close()
    }
  } finally {
    await dashboard.end()
  }
}
