import { expect, it } from "vitest"
import { describeInBrowser, press, says, withDashboard } from "../support/browser.js"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { commit, done } from "../support/project.js"

describeWith(claudeNeeds, "with Claude Code's sandbox", () =>
  describeInBrowser("a session in the dashboard, on real Claude Code", () => {
    const here = withDashboard(undefined, { harness: "codex,claude" })

    it("is chosen on the form, answered, allowed for the session, denied and merged", async () => {
      const { project } = here
      const options = ["Postgres", "SQLite", "Redis"].map((label) => ({ label, description: `Use ${label}` }))
      const append = { run: `echo x >>${project.home}/appended`, escalate: "It appends" }
      project.model.on("Pick stores", [
        {
          tool: "AskUserQuestion",
          input: { questions: [{ question: "Which ones?", header: "Stores", options, multiSelect: true }] }
        },
        append,
        append,
        { run: `touch ${project.home}/refused`, escalate: "It touches" },
        { run: "ls no-such-file" },
        commit("stores.txt"),
        done("picked", "merge")
      ])
      const page = await here.open("/new")
      await page.getByRole("radio", { name: "claude-headless" }).check()
      await page.getByLabel("Prompt").fill("Pick stores")
      await press(page, "Start session")

      const card = (text) => page.getByRole("region", { name: "Approval" }).filter({ hasText: text })
      for (const name of ["Postgres", "Redis"]) await page.getByRole("checkbox", { name }).check()
      await press(card("Which ones?"), "Answer")
      await press(card("It appends"), "Allow for this session")
      await press(card("It touches"), "Deny")
      await says(page.locator(".steps summary .badge"), /^denied\nfailed$/)
      expect(JSON.stringify(project.model.requests.at(-1).input)).toContain("Postgres, Redis")
      expect(await project.sh(`cat ${project.home}/appended`)).toBe("x\nx")
      expect(await page.getByRole("main").textContent()).not.toContain("--answer")

      await page.getByRole("link", { name: "Review the changes" }).click()
      await press(page, /^Merge/)
      await says(page.getByRole("region", { name: "Merge progress" }), "Landed on main")
    })
  })
)
