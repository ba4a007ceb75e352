import { expect, it } from "vitest"
import { describeInBrowser, gone, press, row, says, withDashboard } from "../support/browser.js"
import { configure } from "../support/landing.js"
import { commit, done, hold } from "../support/project.js"

describeInBrowser("the queue in the dashboard", () => {
  const here = withDashboard((project) =>
    configure(project, { maxActive: 1, check: "test -e first.txt", retry: { attempts: 2, delaySeconds: 3600 } })
  )

  it("says what each session waits for, lands work unattended, and reports it once", async () => {
    const { project, dashboard } = here
    const working = hold(commit("first.txt"))
    project.model.on("And then", [done("First is done", "merge")])
    project.model.on("First task", [working.step, done("Half way")])
    const { json: first } = await dashboard.api("/sessions", { prompt: "First task", finish: "land" })
    const board = await here.open("/")
    const page = await board.context().newPage()

    project.model.on("Second task", [commit("second.txt"), done("Second is done", "merge")])
    await page.goto(`${dashboard.origin}/new`)
    await page.getByLabel("Prompt").fill("Second task")
    await page.getByLabel("Start after").selectOption(first.id)
    await page.getByLabel("When it proposes a merge").selectOption("verify")
    await press(page, "Start session")
    await says(page.getByRole("main"), /Waits for "First task" \(\w+\) to land/)
    await page.getByLabel("Message", { exact: true }).fill("Keep it short")
    await press(page, "Send")
    await says(page.getByRole("list", { name: "Conversation" }), "Keep it short")
    await page.getByRole("link", { name: "Review", exact: true }).click()
    await says(page.getByRole("main"), "Nothing to review yet")
    await gone(page.getByRole("alert"))
    await says(row(board, "Queued", "Second task"), /Waits for "First task" \(\w+\) to land/)

    project.model.on("Third task", [{ fail: { status: 429, type: "rate_limit_error" } }])
    const { json: third } = await dashboard.api("/sessions", { prompt: "Third task", after: [] })
    await says(row(board, "Queued", "Third task"), "Waits for a slot")

    await page.goto(`${dashboard.origin}/sessions/${first.id}`)
    await page.getByLabel("Message", { exact: true }).fill("And then finish")
    await press(page, "Queue")
    await says(row(board, "Working", "First task"), "1 queued message")
    working.release()
    await says(row(board, "Landed", "First task"), /check passed at.*First is done/)
    await says(row(board, "Ready to review", "Second task"), "check passed at")
    expect(project.heard("Second task").join()).toContain("Keep it short")

    await says(row(board, "Queued", "Third task"), /1 retry.*Retry 1 is at/)
    project.model.on("", [done("Third is done")])
    await page.goto(`${dashboard.origin}/sessions/${third.id}`)
    await press(page, "Retry")
    await says(row(board, "Ready to review", "Third task"), "Third is done")

    await page.getByRole("link", { name: "Report" }).click()
    await says(row(page, "Landed", "First task"), /tokens.*landed on main as/s)
    await says(row(page, "Ready for you", "Second task"), /finished.*Second is done/s)
    // The period stays through a visit to an entry, and in another tab, until it has been read.
    await row(page, "Landed", "First task").getByRole("link", { name: "First task" }).click()
    for (const tab of [page, board]) {
      await tab.getByRole("link", { name: "Report" }).click()
      await says(row(tab, "Landed", "First task"), "First is done")
    }
    await press(page, "I have read this")
    await gone(row(board, "Landed", "First task"))
    await press(board, "Last day")
    await says(row(board, "Landed", "First task"), "on main as")
    expect((await dashboard.api("/report?since=soon")).status).toBe(400)

    // A check stands through a question, and says nothing of the commits that come after it.
    await board.getByRole("link", { name: "Board" }).click()
    const second = (await dashboard.api("/sessions")).json.find(({ title }) => title === "Second task")
    await project.send(second, "Any doubts?", [{ spex: "session ask --note 'Tabs or spaces?'" }])
    await says(row(board, "Asking", "Second task"), /check passed.*Tabs or spaces/)
    await project.send(second, "A little more", [commit("more.txt"), done("Unchecked")])
    await says(row(board, "Ready to review", "Second task"), /^(?!.*check passed).*Unchecked/)
    await says(row(page, "Ready for you", "Second task"), /^(?!.*check passed).*Unchecked/)
  })

  it("says why the queue is paused, and lifts that", async () => {
    const { project, dashboard } = here
    const refusal = hold({ fail: { status: 401 } })
    project.model.on("Doomed", [refusal.step])
    for (const n of [1, 2, 3, 4]) await dashboard.api("/sessions", { prompt: `Doomed ${n}` })
    refusal.release()
    const board = await here.open("/")
    await says(board.getByRole("alert"), /The queue is paused.*3 sessions failed in the same way/)
    await says(row(board, "Error", "Doomed 1"), 'Log in with "codex login"')
    project.model.on("Doomed", [done("Mended")])
    project.model.on("", [done("Mended")])
    await press(board, "Retry all")
    await expect.poll(() => row(board, "Ready to review", "Mended").count()).toBe(4)
    await gone(board.getByRole("alert"))
  })
})
