// `--finish ship` on a real Gitea with a protected branch, and statuses posted as a CI would.

import { expect, it, onTestFinished } from "vitest"
import { startGitea } from "../support/gitea.js"
import { describeWith } from "../support/needs.js"
import { commit, done, testProject } from "../support/project.js"
import { listenForNotifications, supervisorPid } from "../support/supervisor.js"

describeWith(["gitea"], "shipping", () => {
  it("merges three tasks with no command, and waits for a review with nothing running", async () => {
    const [project, gitea] = await Promise.all([testProject({ sandbox: false }), startGitea()])
    onTestFinished(gitea.stop)
    const [site, { sh, model, json }] = [await gitea.repository("project"), project]
    await sh(`git add -A; git commit -qm Setup; git remote add origin ${gitea.url}/team/project.git
      git config --global credential.helper store; echo url=${site.address} | git credential approve; git push -qu origin main
      git commit -q --allow-empty -m 'Not pushed'`)
    const rules = { enable_status_check: true, status_check_contexts: ["ci"] }
    await site.protect(rules)
    const notified = listenForNotifications(project, { forge: "gitea" })
    const told = (wanted) => expect.poll(() => notified().filter(wanted).length, { timeout: 240_000, interval: 250 })

    const ci = { isOn: true, seen: new Set() }
    const running = (async () => {
      for (; ci.isOn; await new Promise((next) => setTimeout(next, 1000))) {
        for (const line of (await sh("git ls-remote origin 'spex/*'")).split("\n").filter(Boolean)) {
          const [head] = line.split("\t")
          if (ci.seen.has(head) || !ci.seen.add(head)) continue
          const broken = await sh(`git grep -l BROKEN ${head} || true`)
          await site.check(head, "ci", broken ? "failure" : "success", broken ? "two.txt is broken" : "")
        }
      }
    })()
    onTestFinished(() => Object.assign(ci, { isOn: false }) && running)

    model.on("it fails the checks on its pull request", [commit("two.txt", "mended"), done("Mended.", "merge")])
    const ship = (prompt, steps, ...flags) =>
      project.start(prompt, [...steps, done("Ready.", "merge")], "--finish", "ship", ...flags)
    const first = await ship("First task", [commit("one.txt")])
    await ship("Second task", [commit("two.txt", "BROKEN")])
    await ship(
      "Third task",
      [{ run: "cat one.txt > three.txt && git add . && git commit -qm Three" }],
      "--after",
      first.id
    )
    await told(({ phase }) => phase.name === "landed").toBe(3)
    expect(
      await sh("git show origin/main:two.txt origin/main:three.txt; git log --grep 'Not pushed' origin/main")
    ).toBe("mended\none.txt")
    expect(project.heard("it fails the checks").join("\n")).toContain("> two.txt is broken")
    expect(await json(["session", "close", "--landed"])).toHaveLength(3)

    await site.protect({ ...rules, required_approvals: 1 })
    await site.issue("From an issue", "Add four.", "agent")
    model.on("From an issue", [commit("four.txt"), done("Added.", "merge")])
    const [fourth] = await json(["session", "import", "--issues", "agent", "--finish", "ship"])
    await told(({ waitingFor }) => waitingFor?.waitsFor === "review").toBe(1)
    await expect.poll(() => supervisorPid(project)).toBeNull()
    expect(await site.pull(5)).toMatchObject({ state: "open", body: "Added.\n\nCloses #4" })
    await site.approve(5)
    expect((await project.wait(fourth)).landed).toBe((await site.pull(5)).merge_commit_sha)
    await expect.poll(async () => (await site.issueNumber(4)).state).toBe("closed")
  })
})
