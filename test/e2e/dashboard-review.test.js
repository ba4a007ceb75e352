import { expect, it } from "vitest"
import { describeInBrowser, gone, inView, press, says, withDashboard } from "../support/browser.js"
import { commit, done, hold } from "../support/project.js"

describeInBrowser("a review in the dashboard", () => {
  const source = (...lines) => `${["/* Totals", "   for a cart */", ...lines].join("\n")}\n`
  const here = withDashboard(async (project) => {
    project.write(`${project.repo}/spex.json`, JSON.stringify({ check: "echo checking; test ! -e broken.txt" }))
    project.write(`${project.repo}/cart.js`, source("const limit = 10", 'const name = "cart"', "export { limit }"))
    await project.sh("printf 'caf\\351\\n' > menu.txt; git add spex.json cart.js menu.txt; git commit -qm 'Add a cart'")
  })
  const review = ({ id }, options) => here.open(`/sessions/${id}/review`, options)
  const region = (page, name) => page.getByRole("region", { name, exact: true })
  const mergeButton = (page) => page.getByRole("button", { name: /^Merge/ })
  const reason = (page) => page.locator("#merge-reason")

  it("lands only what it shows when the base is amended, the target is changed or the note is replaced", async () => {
    const { project } = here
    await project.sh(`git branch release; ${commit("secret.env").run}`)
    const session = await here.finished("Add notes", [commit("notes.txt"), done("Ready to go", "merge")])
    const page = await review(session)
    await says(region(page, "Changes"), "notes.txt")

    await project.sh("git rm -q secret.env; git commit -q --amend --allow-empty -m 'No secret'")
    await says(reason(page), "What would land has changed")
    expect(await mergeButton(page).isDisabled()).toBe(true)
    await press(page, "Show the latest")
    await says(region(page, "Merge"), "Left out, as it did not make them: Add secret.env")
    await page.getByLabel("Include the commits").check()
    await says(region(page, "Changes"), "secret.env")
    await page.getByLabel("Include the commits").uncheck()
    await says(region(page, "Changes"), /^1 file changed/)

    await page.getByLabel("Branch to land on").fill("nowhere")
    await says(reason(page), 'no other branch "nowhere"')
    expect(await page.getByRole("main").textContent()).not.toContain("--into")
    await page.getByLabel("Branch to land on").fill("release")
    await says(mergeButton(page), "into release")

    await project.send(session, "Look again", [done("Do not merge this yet")], "--wait")
    await says(region(page, "Summary"), "Do not merge this yet")
    await says(region(page, "Merge"), "The agent does not propose a merge")
    await project.send(session, "And now?", [done("Fine after all", "merge")], "--wait")
    await says(region(page, "Summary"), "Fine after all")
    await page.getByLabel("Squash into one commit").check()
    await mergeButton(page).click()
    await says(region(page, "Merge progress"), "Landed on release")
    expect(await project.sh("git diff --name-only release^ release; git log -1 --format=%b release")).toMatch(
      /^notes.txt\nReady to go\n\nFine after all/
    )
  })

  it("keeps a merge's result with its commit, and sends a failed check back", async () => {
    const { project } = here
    const session = await here.finished("Break it", [commit("broken.txt"), done("broke it", "merge")])
    const page = await review(session)
    const progress = region(page, "Merge progress")
    await mergeButton(page).click()
    await says(progress, /checking.*Nothing landed/s)
    expect(await progress.textContent()).not.toContain("--send-back")

    const other = await review(session)
    await says(region(other, "Merge progress"), /checking.*Nothing landed/s)
    const mending = hold({ run: "git mv broken.txt mended.txt && git commit -qm Mend" })
    project.model.on("Your work did not land", [mending.step, done("mended", "merge")])
    await press(other, "Send back")
    await says(region(page, "Merge"), "Sent back to the agent")
    await says(reason(page), "The agent is still working")
    mending.release()
    await says(reason(page), "The branch has moved")
    await gone(page.getByText("Nothing landed"))

    await press(page, "Show the latest")
    await mergeButton(page).click()
    await says(progress, "Landed on main")
    await project.send(session, "More", [commit("more.txt"), done("more", "merge")], "--wait")
    await gone(page.getByText("Landed on main"))

    await page.reload()
    await says(region(page, "Changes"), "more.txt")
    await page.getByLabel("Commit message").fill("feat: more")
    await page.getByLabel("Close the session afterwards").check()
    await mergeButton(page).click()
    await says(page.getByRole("main"), /This session has been closed.*Landed on main/s)
    expect(await project.sh("git log -1 --format=%s main")).toBe("feat: more")
  })

  it("colours a diff, and sends comments on several lines as one review, each with its commit and its lines", async () => {
    const { project } = here
    const edit = `sed -i 's/= 10/= 25/' cart.js; printf 'caf\\350\\n' > menu.txt; git commit -qam 'Raise the limit' -m 'Shops asked for it.'`
    const session = await here.finished("Raise it", [{ run: edit }, done("raised", "merge")])
    const head = await project.sh(`git rev-parse --short=12 ${session.branch}`)
    const page = await review(session, { viewport: { width: 1280, height: 600 } })
    const cart = page.locator(".file", { hasText: "cart.js" })
    await says(cart.locator("mark"), /^10\n25$/)
    await says(cart.locator(".added .hljs-keyword"), /^const$/)
    await says(cart.locator(".hljs-comment"), /^\/\* Totals\n {3}for a cart \*\/$/)
    await says(region(page, "Summary"), "Shops asked for it.")
    await says(page.locator(".file", { hasText: "menu.txt" }), /caf\\xE9.*Not UTF-8.*caf\\xE8/s)

    // The branch moves first, so that every number on screen is out of date.
    await project.sh("sed -i '1i // A new first line' cart.js; git commit -qam Shift", session.worktree)
    await says(reason(page), "The branch has moved")
    await cart.locator("summary").focus()
    for (const key of ["Tab", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key)
    await page.getByLabel("Comment on cart.js, removed line 3").pressSequentially("Was ten wrong?")
    await page.keyboard.press("Escape")
    expect(await page.locator(":focus").getAttribute("aria-label")).toBe("removed line 3")
    await press(cart, "added line 3")
    await cart.getByRole("button", { name: "same line 5" }).click({ modifiers: ["Shift"] })
    await page.getByLabel("Comment on cart.js:3-5").fill("Group these.")
    await inView(reason(page))

    await page.setViewportSize({ width: 360, height: 640 })
    await press(cart, "same line 1")
    await inView(page.getByLabel("Comment on cart.js:1"))
    await inView(cart.getByRole("button", { name: "same line 1" }))

    await page.reload()
    await says(region(page, "Your review"), /with 2 comments.*cart.js:3-5 at/s)
    await page.getByLabel("Feedback").fill("Nearly there.")
    await press(page, "Send the review")
    await gone(page.locator(".comment"))
    const sent = async () =>
      (await project.json(["session", "log", session.id])).findLast(({ type }) => type === "message")
    await expect
      .poll(async () => (await sent()).text.split("\n\n"))
      .toEqual([
        "Nearly there.",
        `cart.js, removed line 3 (in the diff of commit ${head})\n> -const limit = 10\nWas ten wrong?`,
        `cart.js:3-5 (in the diff of commit ${head})\n> +const limit = 25\n>  const name = "cart"\n>  export { limit }\nGroup these.`
      ])
  })

  it("gives git's counts for a diff that is cut off", async () => {
    const big = `awk 'BEGIN { for (n = 0; n < 18000; n++) printf "%01000d\\n", n }' > big.txt; git add big.txt; git commit -qm Big`
    const page = await review(await here.finished("Be huge", [{ run: big }, done("huge", "merge")]))
    await says(region(page, "Changes"), "cut off in big.txt")
    await says(page.locator(".file summary"), "+18,000")
  })
})
