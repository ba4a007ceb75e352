import { existsSync, writeFileSync } from "node:fs"
import { afterAll, beforeAll, expect, it } from "vitest"
import { describeInBrowser, inView, launchBrowser, openTab, press, row, says } from "../support/browser.js"
import { startDashboard } from "../support/dashboard.js"
import { commit, done, hold, openProject } from "../support/project.js"

describeInBrowser("a session in the dashboard, on real Codex", () => {
  let project
  let dashboard
  let browser
  beforeAll(async () => {
    project = await openProject()
    project.write(`${project.repo}/.spec/app/spec.md`, "---\ntitle: The app\n---\nSee [[uploads]].\n")
    project.write(
      `${project.repo}/.spec/app/uploads/spec.md`,
      "---\ntitle: Uploads\ncode: a.txt\n---\nStored **whole**.\n"
    )
    project.write(
      `${project.repo}/spex.json`,
      JSON.stringify({ check: "echo checking the merge; test ! -e broken.txt" })
    )
    await project.sh("git add .spec spex.json && git commit -qm 'Add specs'")
    ;[dashboard, browser] = await Promise.all([startDashboard(project), launchBrowser()])
  })
  afterAll(async () => {
    await Promise.all([browser.close(), dashboard.end()])
    await project.close()
  })

  const open = (session, tail = "") => openTab(browser, dashboard, { path: `/sessions/${session.id}${tail}` })
  const finished = async (...launch) => project.wait(await project.start(...launch))

  it("is created, steered, answered, approved, reviewed and merged", async () => {
    const board = await openTab(browser, dashboard)
    await says(board.getByRole("main"), "No sessions yet")
    const page = await board.context().newPage()
    await page.goto(`${dashboard.origin}/new`)
    await says(page.getByRole("status"), "This will run codex-headless")

    const working = hold()
    project.model.on("Speed up", [{ run: "echo looking around" }, working.step])
    await page.getByLabel("Prompt").pressSequentially("Speed up [[up")
    await says(page.getByRole("option"), "uploadsUploads")
    await page.keyboard.press("Enter")
    expect(await page.getByLabel("Prompt").inputValue()).toBe("Speed up [[uploads]] ")
    await page.getByLabel("Title").fill("Faster uploads")
    await page.keyboard.press("Control+Enter")
    await says(row(board, "Working", "Faster uploads"), /uploads.*codex-headless.*online/)
    await working.reached
    await says(page.getByRole("region", { name: "Activity" }), "echo looking around")
    await says(page.getByRole("region", { name: "Sub-agents" }), /rich tier.*None/)

    project.model.on("Ask me first", [{ spex: "session ask --note 'How fast?'" }])
    await page.getByLabel("Message").fill("Ask me first")
    await press(page, "Steer")
    await expect.poll(() => page.getByLabel("Message").inputValue()).toBe("")
    working.release()
    await says(row(board, "Asking", "Faster uploads"), "How fast?")

    const outside = `${project.home}/approved`
    project.model.on("Twice as fast", [
      { run: `touch ${outside}-not`, escalate: "A first try" },
      { run: `touch ${outside}`, escalate: "It lies outside the sandbox" },
      commit("a.txt", "first draft"),
      done("It is **faster**", "merge")
    ])
    await page.getByLabel("Message").fill("Twice as fast")
    await press(page, "Send")
    const approval = (text) => page.getByRole("region", { name: "Approval" }).filter({ hasText: text })
    await press(approval("A first try"), "Deny")
    await says(approval("It lies outside the sandbox"), `touch ${outside}`)
    expect(existsSync(outside)).toBe(false)
    await press(approval("It lies outside the sandbox"), "Approve")
    await says(row(board, "Ready to review", "Faster uploads"), "proposes merge")
    expect([existsSync(outside), existsSync(`${outside}-not`)]).toEqual([true, false])

    await page.getByRole("link", { name: "Review the changes" }).click()
    await page.reload()
    await says(page.locator(".file .added"), "first draft")
    await says(page.getByRole("list", { name: "Gates" }), "Changed without its spec: a.txt (uploads)")
    project.model.on("first draft\nreword", [commit("a.txt", "second draft"), done("Reworded", "merge")])
    await press(page, "added line 1")
    await page.keyboard.type("reword")
    await press(page, "Send the review")
    await says(row(board, "Ready to review", "Faster uploads"), "Reworded")
    await says(page.getByRole("main"), "The branch has moved")
    await says(page.locator(".file .added"), "first draft")
    expect(await page.getByRole("button", { name: /^Merge/ }).isDisabled()).toBe(true)

    await press(page, "Show the latest")
    await says(page.locator(".file .added"), "second draft")
    await press(page, /^Merge/)
    await says(page.getByRole("region", { name: "Merge progress" }), /Landed on main.*checking the merge/s)
    expect(await project.sh("cat a.txt")).toBe("second draft")
    await says(row(board, "Landed", "Faster uploads"), "Reworded")

    const [session] = await project.json(["session", "ls"])
    await project.send(session, "One more thing", [commit("more.txt"), done("Did more", "merge")])
    await says(row(board, "Ready to review", "Faster uploads"), "Did more")
  })

  it("merges only the commit on screen", async () => {
    const session = await finished("Pin me", [commit("seen.txt"), done("seen", "merge")])
    const page = await open(session, "/review")
    await says(page.getByRole("region", { name: "Changes" }), "seen.txt")
    // The page gets no chance to notice the new commit.
    await new Promise((held) => page.route("**/api/sessions/*/review*", held))
    await project.sh(commit("unseen.txt").run, session.worktree)
    await press(page, /^Merge/)
    await says(page.getByRole("alert"), /is at \w+, not at/)
    expect(await project.sh("git ls-tree --name-only main")).not.toContain("seen.txt")
  })

  it("is interrupted, stopped, resumed and closed, and its work is saved", async () => {
    const working = hold()
    const session = await project.start("Take a while", [commit("kept.txt"), working.step])
    const page = await open(session)
    await working.reached
    await press(page, "Interrupt")
    await says(page.locator(".standing"), "Asking")
    await page.getByLabel("Message").fill("half a thought")
    await press(page, "Stop")
    await says(page.locator(".composer"), "The session is stopped")
    expect(await page.getByLabel("Message").isDisabled()).toBe(true)
    await press(page, "Resume")
    await says(page.locator(".meta .liveness"), "online")
    await page.reload()
    expect(await page.getByLabel("Message").inputValue()).toBe("half a thought")

    await press(page, "Close")
    await press(page, "Close the session")
    await says(page.getByRole("dialog"), /has 1 unlanded commit.*Land it first, or save it and close/)
    await press(page, "Save the work and close")
    await says(page.getByRole("main"), "This session has been closed")

    // The way back outlasts a reload and a visit elsewhere, and works any number of times.
    await page.goto(dashboard.origin)
    await says(page.getByRole("main"), /Take a while is closed.*To get it back/)
    await page.getByRole("link", { name: "Closed", exact: true }).click()
    await page.getByLabel("Search closed sessions").fill("no such words")
    await says(page.getByRole("main"), "No closed session matches")
    await page.getByLabel("Search closed sessions").fill("WHILE interrupted")
    await page.getByRole("link", { name: "Take a while" }).click()
    await page.reload()
    await says(page.getByRole("list", { name: "Conversation" }), "Take a while")
    await says(page.getByRole("region", { name: "Activity" }), "git add kept.txt")
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"])
    await press(page, "Copy")
    await page.getByText("Copied.").waitFor()
    const restore = await page.evaluate(() => navigator.clipboard.readText())
    for (const _ of ["once", "again"]) expect(await project.sh(`${restore} >&2; cat kept.txt`)).toBe("kept.txt")
    expect((await dashboard.api("/closed")).json).toEqual(await project.json(["session", "ls", "--closed"]))
  })

  it("shows markup in a title, a note, a diff and a spec as text, and loads nothing", async () => {
    // Another name for the dashboard's own server: the page takes it for a remote host.
    const remote = `http://localhost:${dashboard.port}`
    const markup = [
      `<img src="${remote}/a.png" onerror="window.ran=1"><script>window.ran=1</script>`,
      `![picture](${remote}/b.png) [click](javascript:window.ran=1) [relative](/new) [real](${remote}/c) **bold**`
    ].join("\n\n")
    project.write(`${project.repo}/.spec/app/markup/spec.md`, `---\ntitle: <i>Markup</i>\n---\n${markup}\n`)
    const session = await finished(
      "Say it",
      [commit("page.html", `${markup}\u202e`), done(markup, "merge")],
      "--name",
      "<b>Title</b>"
    )

    const page = await openTab(browser, dashboard)
    for (const path of ["/", `/sessions/${session.id}`, `/sessions/${session.id}/review`, "/specs/markup"]) {
      await page.goto(dashboard.origin + path)
      await says(page.getByRole("main"), "<script>window.ran=1</script>")
      await says(page.getByRole("main"), path === "/specs/markup" ? "<i>Markup</i>" : "<b>Title</b>")
      expect(await page.locator("main :is(img, script, b, i)").count()).toBe(0)
      expect(await page.evaluate(() => window.ran)).toBeUndefined()
      if (path === "/") continue
      await says(page.locator(".prose strong"), "bold")
      const links = await page.locator(".prose a").evaluateAll((all) => all.map(({ href, rel }) => `${href} ${rel}`))
      expect(links).toContain(`${remote}/c noopener noreferrer`)
      expect(links.filter((link) => !link.startsWith(remote))).toEqual([])
      if (path.endsWith("review")) await says(page.locator(".file .unseen"), "U+202E")
    }
  })

  it("shows the spec tree with its claims and overlays", async () => {
    const edit = "mkdir .spec/app/fresh && echo New > .spec/app/fresh/spec.md && echo More >> .spec/app/spec.md"
    await finished("Rework [[app]]", [{ run: edit }, done("reworked")])
    const page = await openTab(browser, dashboard, { path: "/specs" })
    const node = (id) => page.getByRole("navigation", { name: "Spec nodes" }).getByRole("link", { name: id })
    await says(node("app"), "appchangedclaimed")
    await says(node("fresh"), "freshadded")
    await says(page.getByRole("article"), /Claimed by\s*Rework/)
    await page.getByRole("link", { name: "[[uploads]]", exact: true }).click()
    await says(page.locator(".prose"), /^Stored whole\.$/)
    await page.goto(`${dashboard.origin}/specs/uplods`)
    await says(page.getByRole("alert"), "the nearest: uploads")
  })

  it("draws a 5,000-line diff whole, and a longer one on request", async () => {
    const session = await finished("Be big", [
      { run: "seq 5000 > a5; seq 7000 > b7; git add .; git commit -qm Big" },
      done("big", "merge")
    ])
    const page = await open(session, "/review")
    const lines = () => page.locator(".file .added").count()
    await expect.poll(lines).toBe(5000)
    await page.locator("summary", { hasText: "b7" }).click()
    await page.getByText(/^Show more/).click()
    await expect.poll(lines).toBe(12_000)
  })

  it("hides headless launchers until the toggle or the setting shows them", async () => {
    const page = await openTab(browser, dashboard, { path: "/new" })
    const named = () => page.locator("input[type=radio][value]").evaluateAll((all) => all.map(({ value }) => value))
    await expect.poll(named).toEqual(["codex"])
    await page.getByLabel("Show headless launchers").check()
    expect(await named()).toEqual(expect.arrayContaining(["codex", "codex-headless"]))

    const settings = { showHeadless: true, launchers: { careful: { harness: "codex-headless", sandbox: "read-only" } } }
    writeFileSync(`${project.repo}/spex.local.json`, JSON.stringify(settings))
    await page.reload()
    await page.getByRole("radio", { name: "careful" }).check()
    await says(page.getByRole("status"), /This will run careful.*sandbox read-only/)
    // One that was chosen stays in the list when the others are hidden.
    await page.getByLabel("Show headless launchers").uncheck()
    expect(await named()).toContain("careful")
    expect(await named()).not.toContain("zcode")
    await page.setViewportSize({ width: 1000, height: 380 })
    await page.getByLabel("Prompt").fill("Look only")
    await page.getByLabel("Base").fill("no-such-branch")
    await page.keyboard.press("Control+Enter")
    await says(page.getByRole("alert"), /no-such-branch.*in the Base field/)
    await inView(page.getByRole("alert"))
    await page.getByLabel("Base").fill("main")
    await press(page, "Start session")
    await says(page.getByRole("region", { name: "Details" }), "careful (codex-headless)")
  })

  it("says when the shared server is down, and brings it back", async () => {
    await finished("Be there", [done("here")])
    const page = await openTab(browser, dashboard)
    await project.killServer()
    await says(row(page, "Ready to review", "Be there"), /server down.*offline/)
    await press(page, "Resume all")
    await page.getByText("The shared server is down").waitFor({ state: "detached" })
    expect((await project.json(["server", "status"])).state).toBe("running")
  })
})
