// A whole night from the page: the evening's backlog, the train, and the morning's report.
import { existsSync } from "node:fs"
import { createServer } from "node:http"
import { expect, it, onTestFinished } from "vitest"
import { reviewRequest } from "../../src/domain/review-text.ts"
import { describeInBrowser, gone, press, row, says, withDashboard } from "../support/browser.js"
import { configure } from "../support/landing.js"
import { commit, done, hold } from "../support/project.js"

describeInBrowser("a night in the dashboard", () => {
  const here = withDashboard()
  const titles = (page, group) => row(page, group, "").locator("[data-stop]")

  it("is queued and put in order, watched, and worked through in the morning", async () => {
    const { project } = here
    // The check can't end until the test has seen it run.
    const seen = hold()
    const server = createServer((_, response) => seen.step().then(() => response.end()))
    await new Promise((listening) => server.listen(0, "127.0.0.1", listening))
    onTestFinished(() => server.close())
    const host = `127.0.0.1:${server.address().port}`
    const check = `echo the tests run; node -e 'http.get("http://${host}", () => process.exit())'`
    configure(project, { maxActive: 1, check, hosts: [host], launchers: { other: { harness: "codex-headless" } } })
    const dusk = hold(done("Evening."))
    await project.start("Hold the slot", [dusk.step])
    project.model.on("Alpha", [commit("alpha.txt"), done("Alpha is in.", "merge")])
    project.model.on("Beta, reworded", [commit("beta.txt"), done("Beta is in.", "merge")])
    project.model.on("Gamma", [{ spex: "session ask --note 'Which colour?\n\nBlue would match the rest.'" }])
    project.model.on("Delta", [{ fail: { status: 400 } }])
    project.model.on(reviewRequest, [{ spex: "session verdict approve --note 'Reads well.'" }])

    const page = await here.open("/import")
    await page
      .getByLabel("A Markdown list")
      .fill("- [ ] Alpha\n- [ ] Beta\n- [x] Done\n- [ ] Gamma\n- [ ] Delta\n- [ ] Unwanted")
    await page.getByLabel("When it proposes a merge").selectOption("land")
    await press(page, "Show the tasks")
    await page.getByLabel("Queue: Unwanted").uncheck()
    await page.getByLabel("Queue: Delta").press("Alt+ArrowUp")
    await page.keyboard.press("Alt+ArrowUp")
    await says(page.getByRole("list", { name: "Tasks" }).locator("summary"), /^Alpha\s+Delta\s+Beta\s+Gamma\s+Unwanted/)
    expect(await project.json(["session", "ls"])).toHaveLength(1)
    await press(page, "Queue 4 tasks")
    await says(titles(page, "Queued"), /^Alpha\nDelta\nBeta\nGamma$/)

    await row(page, "Queued", "Gamma").dragTo(row(page, "Queued", "Alpha"))
    await says(titles(page, "Queued"), /^Gamma\nAlpha\nDelta\nBeta$/)
    await press(page, "Move down: Delta")
    await says(titles(page, "Queued"), /^Gamma\nAlpha\nBeta\nDelta$/)
    await page.getByLabel("Filter sessions").fill("waits")
    await expect.poll(() => page.getByRole("listitem").count()).toBe(4)
    await page.getByLabel("Filter sessions").fill("")

    await page.getByRole("link", { name: "Beta" }).click()
    await press(page, "Edit")
    await page.getByLabel("Prompt").fill("Beta, reworded")
    await page.getByLabel("Reviewer").selectOption("other")
    // The arrow keys go through the list, and leave one choice.
    for (let n = 0; n < 3; n++) await page.getByLabel("Start after").press("ArrowDown")
    await press(page, "Save")
    await says(page.getByRole("main"), /Beta, reworded.*Waits for "Alpha" \(\w+\) to land\./s)

    await page.getByRole("link", { name: "Board" }).click()
    dusk.release()
    await says(page.getByRole("region", { name: "Train" }), /checking.*1 task in this check.*Alpha.*the tests run/s)
    seen.release()
    await says(titles(page, "Landed"), /Beta, reworded\nAlpha/)

    await page.setViewportSize({ width: 360, height: 740 })
    await page.getByRole("link", { name: "Report" }).click()
    await says(row(page, "Questions", "Gamma"), /waiting for you.*Which colour\?Blue would match the rest\./s)
    await says(row(page, "Landed", "Beta"), /changed 1 file \(\+1 −0\).*Beta is in\..*Reads well\./s)
    const line = page.getByRole("region", { name: "The night" }).getByRole("listitem").filter({ hasText: "Beta" })
    expect(await line.getByRole("img").getAttribute("aria-label")).toMatch(
      /^queued.*working.*checking.*reviewing.*landed$/
    )
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)

    project.model.on("Make it blue", [done("It is blue.")])
    await press(row(page, "Questions", "Gamma"), "Answer")
    await page.keyboard.type("Make it blue")
    await page.keyboard.press("Control+Enter")
    await says(row(page, "Ready for you", "Gamma"), "It is blue.")
    project.model.on("taking this task over", [done("Taken over.")])
    await press(row(page, "Failures", "Delta"), "Hand over")
    await page.getByRole("dialog").getByLabel("Agent").selectOption("other")
    await press(page, "Hand over to other")
    await says(row(page, "Ready for you", "Delta"), "Taken over.")

    await press(page, "Close all that landed")
    await press(page, "Close 2 sessions")
    await says(row(page, "Landed", "Alpha is in"), "closed")
    await press(row(page, "Landed", "Alpha is in"), "Revert")
    await says(page.getByRole("dialog"), /Beta, reworded was started after it/)
    await press(page, "Revert on main")
    await says(row(page, "Landed", "Alpha is in"), "It was taken back")
    expect(["alpha.txt", "beta.txt"].map((name) => existsSync(`${project.repo}/${name}`))).toEqual([false, true])
    await row(page, "Landed", "Beta is in").getByRole("link", { name: "Read the diff" }).click()
    await says(page.locator(".file .added"), "beta.txt")
  })

  it("shows what blocks a merge and numbers a comment truly, and clears a failure once the base has moved", async () => {
    const { project } = here
    configure(project, { check: "test -e mended.txt" })
    await project.sh("seq 1 30 > lines.txt; git add lines.txt; git commit -qm Lines")
    const edit = { run: "sed -i 's/^20$/twenty/' lines.txt && git commit -qam Twenty" }
    const parent = await here.finished("Spell it out", [edit, done("Spelt.", "merge")])
    const child = await here.finished(
      "Build on it",
      [commit("child.txt"), done("Built.", "merge")],
      "--base",
      parent.id
    )
    const page = await here.open(`/sessions/${child.id}/review`)
    await says(page.locator("#merge-reason"), /stacked on "Spell it out".*land the parent first/)
    expect((await project.fails(["session", "merge", child.id])).tag).toBe("ParentNotLanded")

    await project.sh("sed -i '1i a\\nb\\nc' lines.txt; git commit -qam Shift")
    await page.goto(`${here.dashboard.origin}/sessions/${parent.id}/review`)
    await page.getByLabel("added line 23").click()
    await page.getByLabel("same line 21").click({ modifiers: ["Shift"] })
    await page.keyboard.type("bns")
    expect(await page.getByLabel("Comment on lines.txt:18-20").inputValue()).toBe("bns")

    await page.getByLabel("Squash into one commit").check()
    for (const name of ["Conversation", "Review"]) await page.getByRole("link", { name, exact: true }).click()
    expect(await page.getByLabel("Squash into one commit").isChecked()).toBe(true)
    await press(page, /^Merge/)
    await says(page.getByRole("alert"), "Nothing landed")
    await project.sh("touch mended.txt; git add mended.txt; git commit -qm Mend")
    await gone(page.getByRole("alert"))
  })

  it("stops showing a command as running once its server has died", async () => {
    const session = await here.project.start("Sleep on", [{ run: "sleep 611" }])
    const page = await here.open(`/sessions/${session.id}`)
    const badge = page.locator(".steps summary", { hasText: "sleep 611" }).locator(".badge")
    await says(badge, "running")
    await here.project.killServer()
    await says(badge, "interrupted")
  })
})

describeInBrowser("the report in the dashboard", () => {
  const here = withDashboard()

  it("reports a task that waits for a question's answer apart from the question", async () => {
    const asks = await here.finished("Pick a colour", [{ spex: "session ask --note 'Which colour?'" }])
    await here.project.json(["session", "new", "Paint it", "--after", asks.id])
    const page = await here.open("/report")
    await says(row(page, "Waiting behind those", "Paint it"), /Waits for "Pick a colour".*until you act/s)
    await says(page.getByRole("main"), /\b1 needs you and 1 can't start until you act/)
    await gone(row(page, "Failures", "Paint it"))
  })
})
