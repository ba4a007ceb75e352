import { expect, it, onTestFinished } from "vitest"
import { startDashboard } from "../support/dashboard.js"
import { openFirefox } from "../support/firefox.js"
import { describeWith } from "../support/needs.js"
import { commit, done, testProject } from "../support/project.js"

describeWith(["firefox-esr"], "the dashboard in Firefox", () => {
  it("takes a session from its prompt through an approval and a review to a merge", async () => {
    const project = await testProject()
    const dashboard = await startDashboard(project)
    onTestFinished(() => dashboard.end())
    const { find, click, type } = await openFirefox(project, dashboard.url)
    const press = (name) => click("button:enabled", name)

    const escalated = { run: `touch ${project.home}/allowed`, escalate: "It lies outside" }
    project.model.on("Add a limit", [escalated, commit("limit.js", "const limit = 10"), done("Added it", "merge")])
    await click("a", "Start a session")
    await find("#prompt:focus")
    await type("Add a limit")
    await press("Start session")
    await press("Approve")
    await click("a", "Review the changes")
    await find(".added .hljs-keyword", "const")

    project.model.on("Make it 25", [commit("limit.js", "const limit = 25"), done("Raised it", "merge")])
    await click('[aria-label="added line 1"]')
    await find(".comment textarea:focus")
    await type("Make it 25")
    await press("Send the review")
    await find(".summary", "Raised it")
    await press("Show the latest")
    await find(".file .added", "25")
    await press("Merge")
    await find(".outcome", "Landed on main")
    expect(await project.sh("cat limit.js")).toBe("const limit = 25")
    await click("nav a", "Board")
    await find('[aria-label="Landed"] .row', "Raised it")
  })
})
