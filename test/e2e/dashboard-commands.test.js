import { rmSync } from "node:fs"
import { expect, it, onTestFinished } from "vitest"
import { describeInBrowser, gone, openTab, press, row, says, withDashboard } from "../support/browser.js"
import { startDashboard } from "../support/dashboard.js"
import { onePixel } from "../support/image.js"
import { done } from "../support/project.js"

describeInBrowser("the dashboard's commands", () => {
  const here = withDashboard()
  const value = (field, wanted) => expect.poll(() => field.inputValue()).toBe(wanted)
  const messages = async ({ id }) =>
    (await here.project.json(["session", "log", id])).flatMap(({ type, text }) => (type === "message" ? [text] : []))

  /** Makes `setup` wait until the test gives it an exit code. */
  const holdSetup = (name) => {
    const { write, repo, root } = here.project
    const setup = `echo preparing; until [ -s ${root}/${name} ]; do sleep 0.05; done; exit $(cat ${root}/${name})`
    write(`${repo}/spex.local.json`, JSON.stringify({ setup }))
    onTestFinished(() => rmSync(`${repo}/spex.local.json`, { force: true }))
    return (exitCode) => write(`${root}/${name}`, `${exitCode}`)
  }

  it("keeps the next prompt, and a launch that fails after its form was left", async () => {
    const endFirst = holdSetup("first")
    const page = await here.open("/new")
    const prompt = page.getByLabel("Prompt")
    await prompt.fill("The first task")
    await page.getByLabel("Title").fill("The first")
    await prompt.press("Control+Enter")
    await page.keyboard.type("The second task")
    await says(page.getByRole("log"), "preparing")
    endFirst(0)
    await page.getByText('"The first" has started').waitFor()
    await value(page.getByLabel("Title"), "")
    await value(prompt, "The second task")

    const endSecond = holdSetup("second")
    await press(page, "Start session")
    await says(page.getByRole("main"), "Running setup")
    await page.getByRole("link", { name: "Board" }).click()
    await says(row(page, "Working", "The second task"), "second")
    endSecond(3)
    const elsewhere = await here.open("/")
    await says(elsewhere.getByRole("region", { name: "Failed launch" }), /The second task.*preparing.*exit code 3/s)
    await press(elsewhere, "Edit and try again")
    await value(elsewhere.getByLabel("Prompt"), "The second task")
    await gone(page.getByRole("region", { name: "Failed launch" }))
  })

  it("gives a refused draft back, or sets it aside, and drops the alert once it is corrected", async () => {
    const page = await here.open("/new")
    const [prompt, base] = [page.getByLabel("Prompt"), page.getByLabel("Base", { exact: true })]
    const refuse = async () => {
      await base.fill("nowhere")
      await prompt.press("Control+Enter")
    }
    await prompt.fill("A refused task")
    await refuse()
    await says(page.getByRole("alert"), /nowhere.*Base field\.$/)
    await value(prompt, "A refused task")

    await refuse()
    await page.keyboard.type("A newer task")
    await press(page, "Swap it back")
    await value(base, "nowhere")
    await says(page.getByRole("main"), 'set aside: "A newer task"')
    await press(page, "Discard")
    await base.fill("")
    await press(page, "Start session")
    await says(page.getByRole("heading", { level: 1 }), "A refused task")
    await page.getByLabel("Message", { exact: true }).fill("  ")
    await press(page, "Send")
    await says(page.getByRole("alert"), /^(?!.*TextRejected).*message is empty/)
    await page.getByRole("link", { name: "Board" }).click()
    await gone(page.getByRole("region", { name: "Failed launch" }))
  })

  it("picks a command up after a lost answer or a restart, and never joins it to the next text", async () => {
    const { project, browser } = here
    const session = await here.finished("Listen", [done("listening")])
    const own = await startDashboard(project)
    onTestFinished(() => own.end())
    const page = await openTab(browser, own, { path: `/sessions/${session.id}` })
    const message = page.getByLabel("Message", { exact: true })
    const loseAnswer = (then = () => {}) =>
      page.route(
        "**/send",
        (route) =>
          route
            .fetch()
            .then(then)
            .then(() => route.abort()),
        { times: 1 }
      )

    await loseAnswer()
    await message.fill("Through a dropped connection")
    await page.keyboard.press("Control+Enter")
    await page.keyboard.type("Straight on")
    await says(page.getByRole("list", { name: "Conversation" }), "dropped connection")
    await value(message, "Straight on")
    await gone(page.getByRole("alert"))

    await loseAnswer(() => own.end("SIGKILL"))
    await message.fill("Across a restart")
    await page.keyboard.press("Control+Enter")
    await says(page.getByRole("banner"), "stale")
    await press(page.getByRole("main").getByRole("alert"), "Dismiss")
    await value(message, "")
    await message.fill("A newer draft")
    await expect.poll(() => messages(session)).toContain("Across a restart")
    const next = await startDashboard(project, ["dashboard", "--port", own.port])
    onTestFinished(() => next.end())
    await page.getByLabel("Link or token").waitFor()
    await page.goto(`${next.origin}/sessions/${session.id}${new URL(next.url).hash}`)
    await says(page.getByRole("list", { name: "Conversation" }), "Across a restart")
    await gone(page.getByRole("alert"))
    await page.reload()
    await value(message, "A newer draft")
    expect(await messages(session)).toEqual(["Listen", "Through a dropped connection", "Across a restart"])
  })

  it("launches with a model, an effort and a pasted image, and refuses a file that is no image", async () => {
    const { project } = here
    const page = await here.open("/new")
    const paste = (name, base64) =>
      page.getByLabel("Prompt").evaluate(
        (field, [name, base64]) => {
          const clipboardData = new DataTransfer()
          clipboardData.items.add(new File([Uint8Array.from(atob(base64), (one) => one.charCodeAt(0))], name))
          field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }))
        },
        [name, base64]
      )
    await page.getByLabel("Model", { exact: true }).fill("a-small-model")
    await page.getByLabel("Effort", { exact: true }).fill("low")
    await paste("notes.png", btoa("only words"))
    await says(page.getByRole("alert"), /notes.png.*not an image/)
    await paste("screen.png", onePixel.toString("base64"))
    await says(page.getByRole("list", { name: "Images" }), "Image 1")
    await page.reload()
    project.model.on("Match the picture", [done("matched")])
    await page.getByLabel("Prompt").fill("Match the picture")
    await press(page, "Start session")
    await says(page.getByRole("list", { name: "Conversation" }), /with 1 image.*matched/s)
    await says(page.getByRole("region", { name: "Details" }), /a-small-model.*low/)
    const asked = project.model.requests.findLast(({ input }) => JSON.stringify(input).includes("Match the picture"))
    expect(asked).toMatchObject({ model: "a-small-model", effort: "low" })
    expect(JSON.stringify(asked.input)).toContain("data:image/png;base64,")
  })

  it("goes on with a failed turn, and names each session that Resume all could not bring back", async () => {
    const { project } = here
    const failing = await project.start("Trip up", [{ fail: true }])
    const page = await here.open(`/sessions/${failing.id}`)
    await says(page.locator(".standing"), "Error")
    project.model.on("", [done("went on")])
    await press(page, "Retry")
    await says(page.getByRole("list", { name: "Conversation" }), "went on")

    const lost = [await here.finished("Lose one"), await here.finished("Lose another")]
    await project.killServer()
    for (const { nativeId } of lost)
      await project.sh(`find ${project.env.CODEX_HOME}/sessions -name '*${nativeId}*' -delete`)
    await page.getByRole("link", { name: "Board" }).click()
    await press(page, "Resume all")
    await says(page.getByRole("alert").getByRole("link"), /^Lose one\nLose another$/)
  })

  it("has one board for every repository, and starts a session in any of them", async () => {
    const { project, dashboard } = here
    const board = await here.open("/")
    await says(board.getByRole("banner"), "Live")
    const shop = `${project.root}/shop`
    project.write(`${shop}/.spec/cart/spec.md`, "The shop's own spec.\n")
    await project.sh("git init -q; git add .; git commit -qm Start", shop)
    await project.json(["init", "--harness", "codex"], { cwd: shop })
    onTestFinished(() => project.spex(["server", "stop"], { cwd: shop }))
    await says(board.getByRole("banner"), "2 repositories")

    const page = await here.open("/new")
    await page.getByLabel("Start after").selectOption({ index: 1 })
    await page.getByLabel("Repository").selectOption("shop")
    await value(page.getByLabel("Start after"), "")
    project.model.on("Price the", [{ spex: "session ask --note 'In which currency is [[cart]]?'" }])
    await page.getByLabel("Prompt").fill("Price the [[cart]]")
    await press(page, "Start session")
    await says(row(board, "Asking", "Price the"), /^shop/)
    await says(row(board, "Ready to review", "Trip up"), /^project/)
    project.model.on("In euros", [done("priced")])
    await page.getByLabel("Message", { exact: true }).fill("In euros")
    await press(page, "Send")
    await says(row(board, "Ready to review", "Price the"), "priced")
    await page.locator(".prose").getByRole("link", { name: "[[cart]]" }).click()
    await says(page.getByRole("article"), "The shop's own spec.")

    const { key } = (await dashboard.api("/repositories")).json.find(({ name }) => name === "shop")
    expect((await dashboard.api(`/sessions?repository=${key}`)).json).toEqual(
      await project.json(["session", "ls"], { cwd: shop })
    )
    expect((await dashboard.api("/sessions?repository=..")).status).toBe(404)

    await project.send(
      { id: (await dashboard.api(`/sessions?repository=${key}`)).json[0].id },
      "Think aloud",
      [{ say: "Zebras, perhaps." }, done("thought")],
      "--wait",
      "-C",
      shop
    )
    await row(board, "Ready to review", "Price the").getByRole("link").first().click()
    await press(board, "Close")
    await press(board, "Close the session")
    await says(board.getByRole("main"), "has been closed")
    await board.getByRole("link", { name: "Closed" }).click()
    await board.getByLabel("Search closed sessions").fill("zebras")
    await says(board.getByRole("banner"), "shop")
    await board.waitForResponse(/search=zebras/)
    await says(board.getByRole("listitem"), "Price the")
  })
})
