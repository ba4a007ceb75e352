/** What the clients of a chaos run do, and what spex has promised them. */
import { appendFileSync } from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { killAll } from "../../test/support/processes.js"
import { supervisorsIn } from "../lib/world.js"
import { fillDisk } from "./disk.js"

export const commandWeights = {
  ...{ new: 14, send: 20, "send --queue": 12, resume: 12, retry: 3, ls: 6, show: 3, stop: 3, merge: 6, interrupt: 4 },
  ...{ close: 8, "hand over": 2, "break the base": 1, "fill the disk": 2 },
  ...{ "kill the server": 2, "kill an agent": 2, "kill the supervisor": 3 }
}

export const launcherWeights = { "codex-headless": 8, "claude-headless": 4, opencode: 1 }

export const makeClient = ({ world, workers, disk, population, tally }) => {
  const accepted = { messages: new Map(), closing: new Set(), merged: new Set() }
  const crashes = []
  let sessions = []
  const log = (line) => appendFileSync(`${world.root}/operations.log`, `${new Date().toISOString()} ${line}\n`)

  const spex = async (...args) => {
    const began = new Date().toISOString()
    const { exitCode, stdout, stderr } = await world.spex(["session", ...args, "--json"])
    const result = exitCode > 128 ? null : JSON.parse(stdout)
    log(`${args.join(" ")}, begun at ${began}: exit ${exitCode} ${result?.error?.message ?? result?.id ?? ""}`)
    tally(`${args[0]} ${exitCode === 0 ? "ok" : (result?.error?.tag ?? "killed")}`)
    if (result?.error?.tag === "Unexpected") crashes.push(`${args.join(" ")}: ${result.error.message} ${stderr}`)
    return exitCode === 0 ? result : null
  }

  const kill = (what, processes) => {
    killAll(processes)
    if (processes.length > 0) tally(`${what} killed`)
    log(`${what} killed: ${processes.map(({ pid }) => pid)}`)
  }
  const running = (pattern) => world.processes().filter(({ command }) => pattern.test(command))

  const send = async (id, text, ...flags) => {
    if (await spex("send", id, text, ...flags)) accepted.messages.set(id, [...(accepted.messages.get(id) ?? []), text])
  }

  /** Git refuses while spex holds the index, or the disk is full. A command finishes a landing that was killed. */
  const commitAsUser = async (subject) => {
    while ((await world.exec(["git", "commit", "--allow-empty", "-qm", `user: ${subject}`])).exitCode !== 0)
      await world.spex(["doctor", "--fix"])
  }

  const special = {
    new: async (id, { turn, launcher, other, finish, follows, isReviewed, target }, n) => {
      const flags = [
        ...["--launcher", launcher, "--finish", isReviewed ? "land" : finish],
        ...(follows && id ? ["--after", id] : []),
        ...(isReviewed ? ["--reviewer", other] : [])
      ]
      const started = await spex("new", workers.message(isReviewed && target % 2 ? "displease" : turn, n), ...flags)
      if (started === null) return
      sessions = [...new Set([...sessions, started.id])]
      tally(`launched on ${launcher}`)
      if (started.waitingFor) tally(`queued for a ${started.waitingFor.kind}`)
    },
    "hand over": (id, { other }) => spex("retry", id, "--launcher", other),
    merge: (id) => accepted.merged.add(id) && spex("merge", id),
    "break the base": async () => {
      await commitAsUser("break")
      let isRed = false
      for (let looks = 0; looks < 4 && !isRed; looks++) {
        await pause(5000)
        isRed = (await spex("report"))?.failingBases.length > 0
      }
      if (isRed) tally("red base")
      await commitAsUser("mend")
    },
    ls: async () => {
      sessions = (await spex("ls"))?.map((one) => one.id) ?? sessions
    },
    send: (id, { turn }, n) => send(id, workers.message(turn, n)),
    "send --queue": (id, { turn }, n) => send(id, workers.message(turn, n), "--queue"),
    close: async (id) => {
      accepted.closing.add(id)
      if (await spex("close", id, "--force")) sessions = sessions.filter((one) => one !== id)
    },
    "kill the server": () => kill("server", running(/app-server --listen/)),
    "kill an agent": () => kill("agent", running(/^\S*(claude|opencode) /).slice(0, 1)),
    "kill the supervisor": () => kill("supervisor", supervisorsIn(world)),
    "fill the disk": async (_, { target }) => {
      log("filling the disk")
      if (await fillDisk(disk, (target % 8) * 4096, 1500)) tally("disk filled")
      log("the disk has room again")
    }
  }

  /** The run opens with a backlog, and then keeps the number of sessions near `population`. */
  const commandFor = (drawn, n) => {
    if (n < population || sessions.length === 0) return "new"
    return drawn === "new" && sessions.length > population ? "close" : drawn
  }

  const perform = async (choice, n) => {
    const id = sessions[choice.target % sessions.length]
    const command = commandFor(choice.command, n)
    await (command in special ? special[command](id, choice, n) : spex(command, id))
    world.model.requests.length = 0
  }

  return { perform, accepted, crashes }
}
