import { firefox } from "playwright-core"
import { expect, it, onTestFinished } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { openTab, press, row, says } from "../support/browser.js"
import { startDashboard } from "../support/dashboard.js"
import { describeWith } from "../support/git-project.js"
import { commit, done, testProject } from "../support/project.js"

describeWith(["firefox-esr"], "the dashboard in Firefox", () => {
  it("takes a session from its prompt through an approval and a review to a merge", async () => {
    const project = await testProject()
    const dashboard = await startDashboard(project)
    onTestFinished(() => dashboard.end())
    // This channel drives an ordinary Firefox, through WebDriver BiDi.
    const browser = await firefox.launch({
      channel: "moz-firefox",
      executablePath: findOnPath("firefox-esr"),
      env: { PATH: project.env.PATH, HOME: project.home }
    })
    onTestFinished(() => browser.close())

    const page = await openTab(browser, dashboard, { path: "/new" })
    const board = await page.context().newPage()
    await board.goto(dashboard.origin)
    await says(board.getByRole("main"), "No sessions yet")
    await page.bringToFront()

    const escalated = { run: `touch ${project.home}/allowed`, escalate: "It lies outside" }
    project.model.on("Add a limit", [escalated, commit("limit.js", "const limit = 10"), done("Added **it**", "merge")])
    await page.getByLabel("Prompt").fill("Add a limit")
    await press(page, "Start session")
    await press(page.getByRole("region", { name: "Approval" }), "Approve")
    await page.getByRole("link", { name: "Review the changes" }).click()
    await says(page.locator(".added .hljs-keyword"), "const")

    project.model.on("Make it 25", [commit("limit.js", "const limit = 25"), done("Raised it", "merge")])
    await press(page, "added line 1")
    await page.getByLabel("Comment on limit.js:1").fill("Make it 25")
    await press(page, "Send the review")
    await says(page.getByRole("region", { name: "Summary" }), "Raised it")
    await press(page, "Show the latest")
    await says(page.locator(".file .added"), "25")
    await press(page, /^Merge/)
    await says(page.getByRole("region", { name: "Merge progress" }), "Landed on main")
    expect(await project.sh("cat limit.js")).toBe("const limit = 25")
    await says(row(board, "Landed", "Add a limit"), "Raised it")
  })
})
