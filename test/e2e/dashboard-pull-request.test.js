import { expect, it, onTestFinished } from "vitest"
import { describeInBrowser, press, row, says, withDashboard } from "../support/browser.js"
import { startGitea } from "../support/gitea.js"
import { configure } from "../support/landing.js"
import { describeWith } from "../support/needs.js"
import { commit, done } from "../support/project.js"

describeWith(["gitea"], "with Gitea", () =>
  describeInBrowser("a pull request in the dashboard", () => {
    const here = withDashboard((project) => configure(project, { forge: "gitea" }))

    it("is opened, shows its checks and comments, and sends only those on screen", async () => {
      const { project } = here
      const gitea = await startGitea()
      onTestFinished(gitea.stop)
      const site = await gitea.repository("project")
      await project.sh(`git config --global credential.helper store; echo url=${site.address} | git credential approve
        git remote add origin ${gitea.url}/team/project.git; git push -qu origin main`)
      const session = await here.finished(
        "Add fruit",
        [commit("fruit.txt"), done("Added", "merge")],
        "--base",
        "origin/main"
      )
      const head = await project.sh(`git rev-parse ${session.branch}`)
      const page = await here.open(`/sessions/${session.id}/review`)
      await says(page.locator("#merge-reason"), "lands through a pull request")
      // Enter on a switch or in a field neither merges nor pushes.
      for (const label of ["As a draft", "Squash into one commit", "Commit message"])
        await page.getByLabel(label).press("Enter")
      expect((await here.dashboard.api(`/sessions/${session.id}`)).json).toMatchObject({
        landed: null,
        pullRequest: null
      })
      await press(page, "Open a pull request")
      const card = page.getByRole("region", { name: "Pull request" })
      await says(card, /#1.*open.*No checks/)
      expect((await site.pull(1)).head.sha).toBe(head)

      await site.check(head, "unit", "failure", "3 tests failed")
      await site.review(1, "Not <b>yet</b>", "fruit.txt", 1, "Add kumquats.")
      await page.reload()
      await says(card, /unit.*failed.*3 tests failed.*Not <b>yet<\/b>/s)
      await says(card, /fruit.txt:1.*Add kumquats/s)
      // The page gets no chance to show the next comment.
      await page.route("**/api/sessions/*/pr", () => {})
      await site.comment(1, "Nobody has read this.")
      project.model.on("kumquats", [done("On it")])
      await press(card, "Send failed checks and comments")
      await says(page.getByRole("region", { name: "Summary" }), "On it")
      const heard = project.heard("kumquats").join()
      expect([heard.includes("3 tests failed"), heard.includes("Nobody has read")]).toEqual([true, false])

      await page.getByRole("link", { name: "Board" }).click()
      await says(row(page, "Ready to review", "Add fruit"), "PR #1 open")
    })
  })
)
