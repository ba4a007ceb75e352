import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"
import { describeInBrowser, gone, inView, press, says, withDashboard } from "../support/browser.js"
import { defaultModel, done, hold } from "../support/project.js"

const conversation = (page) => page.getByRole("list", { name: "Conversation" })
const card = (page) => page.getByRole("region", { name: "Approval" })

describeInBrowser("what an agent asks and does, in the dashboard", () => {
  const here = withDashboard(
    ({ editCodexConfig }) => editCodexConfig("[features]", "$&\ndefault_mode_request_user_input = true"),
    { sandbox: true }
  )
  const lastInput = () => JSON.stringify(here.project.model.requests.at(-1).input)

  it("shows one card for an approval, from its start, and marks what was denied or failed", async () => {
    const gate = hold({ run: "ls no-such-file" })
    const long = ["echo first \u202e", ...Array.from({ length: 60 }, (_, n) => `echo line ${n}`)].join("\n")
    const session = await here.project.start("Run a lot", [
      gate.step,
      { run: long, escalate: "It is long" },
      { run: "echo fine" },
      done("ran")
    ])
    const page = await here.open(`/sessions/${session.id}`)
    await says(conversation(page), "Run a lot")
    await page.evaluate(() => {
      window.mostCards = 0
      const count = () => (window.mostCards = Math.max(window.mostCards, document.querySelectorAll(".approval").length))
      new MutationObserver(count).observe(document.body, { childList: true, subtree: true })
    })
    gate.release()
    await says(card(page), "It is long")
    await inView(card(page).locator(".unseen"))
    await press(card(page), "Deny")
    await says(conversation(page), /Denied: echo first U\+202E.*ran/s)
    expect(await conversation(page).textContent()).not.toContain("\u202e")
    expect(await page.evaluate(() => window.mostCards)).toBe(1)

    const step = (text) => page.locator(".steps summary", { hasText: text })
    await says(step("no-such-file").locator(".badge"), "failed")
    await says(step("echo first").locator(".badge"), "denied")
    await says(step("echo fine"), /^echo fine$/)
  })

  it("notifies through the browser once for each request, result and failure, and only once it is asked to", async () => {
    const { project, dashboard } = here
    const page = await here.open("/", { permissions: ["notifications"] })
    const shown = []
    await page.context().exposeFunction("wasShown", (text) => shown.push(text))
    // These are the browser's own notifications. This only listens for it to say that it has shown one.
    await page.context().addInitScript(() => {
      const construct = (Real, given) => {
        window.latest = new Real(...given)
        window.latest.addEventListener("show", ({ target }) => window.wasShown(`${target.title} / ${target.body}`))
        return window.latest
      }
      window.Notification = new Proxy(Notification, { construct })
    })
    await page.reload()
    await says(page.getByRole("banner"), "Live")
    const second = await page.context().newPage()
    await second.goto(dashboard.origin)
    const session = await here.finished("Ring me", [done("before opting in")])
    await says(page.getByRole("main"), "before opting in")
    await press(second, "Notifications")
    await page.getByRole("button", { name: "Notifications", pressed: true }).waitFor()

    const heard = (count) => expect.poll(() => shown).toHaveLength(count)
    await project.send(session, "Step outside", [{ run: "true", escalate: "To see" }, done("Back again")], "--wait")
    await heard(1)
    await project.json(["session", "approve", session.id])
    await heard(2)
    await project.send(session, "Fall over", [{ fail: true }])
    await heard(3)
    await project.json(["session", "stop", session.id])
    await says(page.getByRole("region", { name: "Stopped" }), "Ring me")
    expect(shown).toEqual([
      expect.stringMatching(/^Asking: Ring me \/ Approval needed: true/),
      "Ready to review: Ring me / Back again",
      expect.stringMatching(/^Error: Ring me \/ ./)
    ])
    await page.evaluate(() => window.latest.dispatchEvent(new Event("click")))
    await says(page.getByRole("heading", { level: 1 }), "Ring me")
  })

  it("shows the files that an edit outside the worktree would change, and makes it once it is approved", async () => {
    const file = `${here.project.root}/outside/notes.txt`
    here.project.write(file, "old\n")
    const patch = `apply_patch <<'E'\n*** Begin Patch\n*** Update File: ${file}\n@@\n-old\n+new\n*** End Patch\nE`
    const session = await here.project.start("Edit outside", [{ run: patch }, done("edited")])
    const page = await here.open(`/sessions/${session.id}`)
    await says(card(page), file)
    expect(await here.project.sh(`cat ${file}`)).toBe("old")
    await press(card(page), "Approve")
    await says(conversation(page), "edited")
    expect(await here.project.sh(`cat ${file}`)).toBe("new")
  })

  it("has fields for questions and for a form", async () => {
    const { project } = here
    const server = fileURLToPath(new URL("../support/form-server.js", import.meta.url))
    project.editCodexConfig(
      /$/,
      `\n[mcp_servers.forms]\ncommand = "${process.execPath}"\nargs = ["${server}"]\nrequired = true\n`
    )
    const question = (id, text, ...labels) => ({
      id,
      header: id,
      question: text,
      options: labels.map((label) => ({ label, description: `Use ${label}` }))
    })
    const questions = [
      question("db", "Which store?", "Postgres", "SQLite"),
      question("os", "Which system?", "Debian", "Alpine")
    ]
    const session = await project.start("Ask a lot", [
      { tool: "request_user_input", input: { questions } },
      { tool: "deploy", input: {}, namespace: "mcp__forms" },
      done("asked")
    ])
    project.editCodexConfig(/\n\[mcp_servers.forms\](\n.+)+/, "")
    const page = await here.open(`/sessions/${session.id}`)
    await card(page).getByRole("radio", { name: "SQLite" }).check()
    await page.reload()
    await page.getByLabel("Another answer to: Which system?").fill("NixOS")
    await press(card(page), "Answer")
    await press(card(page).filter({ hasText: "deploy" }), "Approve")
    expect(lastInput()).toMatch(/db\W+answers\W+SQLite/)
    expect(lastInput()).toMatch(/os\W+answers\W+NixOS/)

    await page.getByLabel("region").fill("north")
    // A request's id changes when the record takes it up, which may be after the typing has begun.
    await page.route(
      "**/requests",
      async (route) => {
        const requests = await (await route.fetch()).json()
        await route.fulfill({
          json: requests.map((one) => ({
            ...one,
            id: "changed",
            form: one.form && { ...one.form, heading: "Read again" }
          }))
        })
      },
      { times: 1 }
    )
    await says(card(page), "Read again")
    await page.getByLabel("Copies").fill("3")
    await page.getByRole("radio", { name: "Large" }).check()
    await page.getByRole("checkbox", { name: "logs" }).check()
    await press(card(page), "Answer")
    await says(conversation(page), "asked")
    await says(conversation(page), '{"copies":3,"extras":["logs"],"public":false,"region":"north","size":"l"}')
    expect(lastInput()).toContain("form accept north")
    expect(await page.getByRole("main").textContent()).not.toContain("--answer")
  })

  it("shows that an interrupt has ended a sub-agent", async () => {
    const [parent, child] = [hold(), hold()]
    here.project.model.on("Dig deep", [child.step])
    const session = await here.project.start("Delegate", [{ spawn: "Dig deep" }, parent.step])
    const page = await here.open(`/sessions/${session.id}`)
    const subagents = page.getByRole("region", { name: "Sub-agents" })
    // The first answer after the interrupt is made to lag behind it, as a real one may.
    const stale = await here.dashboard.api(`/sessions/${session.id}/children`)
    await page.route("**/children", (route) => route.fulfill({ json: stale.json }))
    await press(page, "Interrupt")
    await says(page.locator(".standing"), "Asking")
    await page.unroute("**/children")
    await says(subagents, "cancelled")
  })

  it("links a spec as lint reads it, and shows renamed, doubled and uncommitted nodes truthfully", async () => {
    const { project } = here
    const spec = (id, text) => project.write(`${project.repo}/.spec/${id}/spec.md`, text)
    spec(
      "app",
      "[[cart|the cart]] [[cart#totals]] [[__init__]] [[ -f x ]] `[[cart]]`\n\n| a |\n| - |\n| [[cart\\|in a table]] |\n"
    )
    for (const id of ["cart", "__init__"]) spec(`app/${id}`, `About ${id}.`)
    await project.sh("git add .spec; git commit -qm Specs")
    await project.json(["spec", "lint"])
    const page = await here.open("/specs/app")
    const links = page.locator(".prose a")
    await says(links, /^the cart\n\[\[cart#totals]]\n\[\[__init__]]\nin a table$/)
    expect(await links.evaluateAll((all) => all.map(({ pathname }) => pathname.slice(7)))).toEqual([
      "cart",
      "cart",
      "__init__",
      "cart"
    ])

    await here.finished("Rework [[cart]]", [
      {
        run: "mkdir .spec/draft; printf '%s\\n' --- 'title: A draft' 'related: [app]' --- 'Only here' > .spec/draft/spec.md"
      },
      done("drafted")
    ])
    await project.sh("git mv .spec/app/cart .spec/app/basket")
    spec("other/basket", "The second basket.")
    await page.goto(`${here.dashboard.origin}/specs/basket`)
    await says(page.getByRole("main"), /Rework \[\[cart]] still claims cart.*2 nodes have the id basket/s)
    await says(page.locator(".prose"), /^About cart.\nThe second basket.$/)
    await says(page.getByRole("navigation", { name: "Spec nodes" }), /basketsame id.*basketsame id/)
    await page.getByRole("link", { name: "draft" }).click()
    await says(page.locator(".prose"), /^Only here$/)
    await says(page.getByRole("article").getByRole("heading"), "A draft")
    await page.getByRole("article").getByRole("link", { name: "app", exact: true }).click()
    await says(page.locator(".dead-link"), /^the cart \(no such node\)/)
    spec("app", "See [the start](__init__/spec.md), and [the end](../end/).")
    await says(page.locator(".prose a[href$=__init__]"), "the start")
    await says(page.locator(".dead-link"), /^the end/)
  })
})

describeInBrowser("a question that doesn't pause the turn, in the dashboard", () => {
  const here = withDashboard(undefined, { sandbox: true, modelName: defaultModel() })

  it("offers its options", async () => {
    const session = await here.project.start("Pick a store", [
      {
        tool: "request_user_input_async",
        input: { questions: [{ title: "Which store?", options: ["Postgres", "SQLite"] }] }
      },
      { namespace: "clock", tool: "sleep", input: { duration_ms: 3_600_000 } }
    ])
    const page = await here.open(`/sessions/${session.id}`)
    await page.getByRole("group", { name: "Which store?" }).getByRole("radio", { name: "SQLite" }).check()
    await press(card(page), "Answer")
    await says(page.locator(".yours .verbatim"), /\nSQLite$/)
    await gone(card(page))
  })
})
