// One suite for every row in the registry. It goes by what a row states about itself, and never by which agent it is.
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, it } from "vitest"
import { registry } from "../../src/harnesses/registry.ts"
import { agents, programsOf } from "../support/agents.js"
import { onePixel } from "../support/image.js"
import { describeWith } from "../support/needs.js"
import { commit, hold } from "../support/project.js"
import { declares } from "../support/zcode/project.js"

const spec = "---\ntitle: Billing\ncode:\n  - billing.txt\n---\n\nAmounts are whole cents.\n"

const suiteFor =
  ({ id: launcher, surface, driver: { capabilities } }) =>
  () => {
    const agent = agents[surface.id]
    let project
    beforeAll(async () => {
      project = await agent.open()
      project.write(join(project.repo, ".spec/billing/spec.md"), spec)
      await project.sh("git add -A && git commit -qm 'Set the project up'")
    })
    afterAll(() => project.close())

    const act = (verb, { id }, ...more) => project.json(["session", verb, id, ...more])
    const refused = async (verb, { id }, ...more) => (await project.fails(["session", verb, id, ...more])).tag
    const start = (prompt, script) => {
      project.on(prompt, script)
      return project.json(["session", "new", "--launcher", launcher, prompt])
    }
    const send = (session, text, script, ...flags) => {
      project.on(text, script)
      return act("send", session, text, ...flags)
    }
    const timesTold = (text) => project.told(text).split(text).length - 1
    const sleepers = (seconds) => project.processes().filter(({ command }) => command.trim() === `sleep ${seconds}`)
    const asleep = (seconds) => expect.poll(() => sleepers(seconds)).toHaveLength(1)

    it("teaches the contract once, gates an edit and the turn's end, reports what was done, and lands it", async () => {
      const edit = agent.writes("billing.txt")
      const script = [edit, edit, { say: "Finished." }, commit("billing.txt"), declares("billed", "merge")]
      const session = await start("Do the billing", script)
      expect(await project.wait(session)).toMatchObject({ harness: launcher, proposal: "merge", note: "billed" })
      expect(timesTold(`on the branch ${session.branch}`)).toBe(1)
      expect(timesTold("Amounts are whole cents")).toBe(1)
      expect(project.told("Do the billing")).toContain("You have not said how this turn ended")

      expect((await act("log", session)).map((event) => event.text ?? event.note)).toEqual(["Do the billing", "billed"])
      const activity = await act("log", session, "--full")
      expect(activity[0]).toMatchObject({ kind: "prompt", text: "Do the billing" })
      expect(activity.filter(({ kind }) => kind === "message")[0].text).toBe("Finished.")
      expect(activity.filter(({ kind }) => kind === "command").at(-1).text).toContain("--note 'billed'")
      expect((await project.show(session)).usage.totalTokens).toBeGreaterThan(0)

      await act("merge", session)
      expect(readFileSync(join(project.repo, "billing.txt"), "utf8")).toBe("billing.txt\n")
      await act("close", session)
      expect(existsSync(session.worktree)).toBe(false)
    })

    it("reads error after a turn that the model fails", async () => {
      const session = await start("Meet a fault", [{ fail: { status: 400 } }])
      expect(await refused("wait", session, "--timeout", "120")).toBe("SessionFailed")
      expect((await project.show(session)).status).toBe("error")
      if (capabilities.messages) {
        await send(session, "Try once more", [declares("recovered")])
        expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "recovered" })
      }
      await act("close", session)
    })

    it("ends the turn and its command at stop, and resumes only if it takes messages", async () => {
      const session = await start("Sleep until stopped", [{ run: "sleep 601" }])
      await asleep(601)
      expect(await act("stop", session)).toMatchObject({ status: "asking", stopped: true, liveness: "offline" })
      await expect.poll(() => sleepers(601)).toEqual([])
      if (capabilities.messages) {
        expect(await refused("send", session, "Too early")).toBe("SessionStopped")
        expect(await act("resume", session)).toMatchObject({ stopped: false, liveness: "online" })
        await send(session, "Wake up", [declares("awake")])
        expect((await project.wait(session)).note).toBe("awake")
        expect(project.told("Wake up")).toContain("Sleep until stopped")
      } else {
        for (const [verb, ...more] of [["send", "More"], ["resume"], ["interrupt"]])
          expect(await refused(verb, session, ...more)).toBe("NoControlChannel")
      }
      await act("close", session)
    })

    it.runIf(capabilities.messages)("delivers each message once, even one that an interrupt overtakes", async () => {
      const gate = hold()
      const session = await start("Begin the work", [gate.step, declares("unsteered")])
      await gate.reached
      await send(session, "Change of plan", [declares("steered")])
      gate.release()
      expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "steered" })
      expect(timesTold("Change of plan")).toBe(1)

      await send(session, "Now sleep", [{ run: "sleep 602" }])
      await asleep(602)
      await send(session, "Overtaken words", [])
      expect(await act("interrupt", session)).toMatchObject({ status: "asking", liveness: "online" })
      await expect.poll(() => sleepers(602)).toEqual([])
      await send(session, "The last message", [declares("last")])
      await expect.poll(async () => (await project.show(session)).note).toBe("last")
      for (const text of ["Begin the work", "Change of plan", "Now sleep", "Overtaken words", "The last message"])
        expect(project.told("The last message").split(text), text).toHaveLength(2)
      await act("close", session)
    })

    describe.runIf(capabilities.messages)("with several messages that arrive during the agent's last reply", () => {
      const sendDuringLastReply = async (task, messages, script) => {
        const lastReply = hold({ say: "That is all." })
        const session = await start(task, [lastReply.step])
        await lastReply.reached
        for (const [text, ...flags] of messages) await send(session, text, script, ...flags)
        lastReply.release()
        return session
      }
      const expectToldOnce = (cue, texts) => {
        for (const text of texts) expect(project.told(cue).split(text.trim()), text).toHaveLength(2)
      }

      it("publishes what it declares after them, and logs each once", async () => {
        const image = join(project.root, "dot.png")
        project.write(image, onePixel)
        const texts = ["Rename it.\n\nKeep the old name too.\n", "Match this colour.", "Test it."]
        const messages = [[texts[0]], [texts[1], ...(capabilities.images ? ["--image", image] : [])], [texts[2]]]
        const session = await sendDuringLastReply("Write the parser", messages, [declares("all three")])
        expect(await project.wait(session)).toMatchObject({ status: "awaiting", note: "all three", unread: 0 })
        const logged = (await act("log", session)).flatMap(({ type, text }) => (type === "message" ? [text] : []))
        expect(logged).toEqual(["Write the parser", ...texts])
        await send(session, "Anything else?", [declares("nothing else")], "--wait")
        expectToldOnce("Anything else?", texts)
        await act("close", session)
      })

      it("sends none of them again after the turn is cut short", async () => {
        const working = hold()
        const texts = ["Sort the rows.", "Number the rows.", "Total the rows."]
        const messages = texts.map((text) => [text])
        const session = await sendDuringLastReply("Write the table", messages, [{ run: "true" }, working.step])
        await working.reached
        await act("interrupt", session)
        await send(session, "Finish the table", [declares("finished")], "--wait")
        expectToldOnce("Finish the table", texts)
        await act("close", session)
      })
    })

    it.runIf(capabilities.leavesSandbox)("waits for a person, and does only what they allow", async () => {
      const [allowed, denied] = ["allowed", "denied"].map((name) => join(project.home, name))
      const touch = (path) => ({ run: `touch ${path}`, escalate: "It lies outside" })
      const session = await start("Ask twice", [touch(allowed), touch(denied), declares("answered")])
      for (const [verb, path] of [
        ["approve", allowed],
        ["deny", denied]
      ]) {
        const { status, note, approval } = await project.wait(session)
        expect([status, existsSync(path)]).toEqual(["asking", false])
        expect(note).toContain(`Approval needed: touch ${path}\nReason: It lies outside`)
        await act(verb, session, "--request", approval.id)
      }
      expect((await project.wait(session)).note).toBe("answered")
      expect([allowed, denied].map(existsSync)).toEqual([true, false])
      expect(await refused("approve", session)).toBe("NoApprovalPending")
      await act("close", session)
    })
  }

for (const row of registry.rows) describeWith(programsOf[row.id] ?? [], `the driver of ${row.id}`, suiteFor(row))
