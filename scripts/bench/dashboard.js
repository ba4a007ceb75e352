import { chromium } from "playwright-core"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { startDashboard } from "../../test/support/dashboard.js"
import { interleave } from "./measure.js"

/** Milliseconds from a record being written to Chromium having drawn it, on the board and the Report of `count` sessions. */
export const timeBoard = async (world, { retitle }, session, count, rounds) => {
  const dashboard = await startDashboard(world)
  try {
    const executablePath = process.env.SPEX_TEST_CHROMIUM || findOnPath("chromium") || findOnPath("chromium-browser")
    const browser = await chromium.launch({ executablePath })
    try {
      const page = await browser.newPage()
      await page.goto(dashboard.url)
      let round = 0
      const change = async (row) => {
        await page.waitForFunction(([one, rows]) => document.querySelectorAll(one).length === rows, [row, count])
        const title = `Changed ${++round} times`
        const began = performance.now()
        retitle(session, title)
        await page.evaluate(
          async (wanted) => {
            const frame = () => new Promise(requestAnimationFrame)
            while (document.querySelector(`${wanted.row} a[href$="${wanted.id}"]`).textContent !== wanted.title)
              await frame()
            await frame()
          },
          { id: session.id, title, row }
        )
        return performance.now() - began
      }
      const board = await interleave(rounds, { board: () => change(".row") })
      await page.getByRole("link", { name: "Report", exact: true }).click()
      return { ...board, ...(await interleave(rounds, { Report: () => change(".entry") })) }
    } finally {
      await browser.close()
    }
  } finally {
    await dashboard.end()
  }
}
