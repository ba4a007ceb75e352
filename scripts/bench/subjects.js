/** The things that are timed. Each subject prepares itself untimed, and gives milliseconds. */
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync
} from "node:fs"
import { setTimeout as pause } from "node:timers/promises"
import { hookCommand } from "../../src/domain/hook-command.ts"
import { withFields } from "../../src/domain/record/session.ts"
import { timeRun, until } from "./measure.js"

export const declare = { spex: "session done --note done" }
let cues = 0

export const subjectsOf = (world) => {
  const { env, repo, entry, model, json, stateDir } = world
  const spex = (...args) => timeRun([process.execPath, entry, ...args], { cwd: repo, env })
  const settle = async (id) => {
    await json("session", "wait", id)
    await pause(150)
  }
  const editRecord = ({ id }, fields, outer = {}) => {
    const file = `${stateDir}/sessions/${id}.json`
    const stored = JSON.parse(readFileSync(file, "utf8"))
    // By a rename, as the store does, since the dashboard may be reading it.
    writeFileSync(
      `${world.root}/edited`,
      JSON.stringify({ ...stored, ...outer, session: withFields(stored.session, fields) })
    )
    renameSync(`${world.root}/edited`, file)
  }

  /** Milliseconds from `start` until the model has the text that it was given. `then` gets its result, after that. */
  const untilHeard = async (start, then = () => {}) => {
    const [cue, seen] = [`Timed ${++cues}.`, model.requests.length]
    model.on(cue, [declare])
    const began = performance.now()
    const result = await start(cue)
    await until("the model has a request", () => model.requests.length !== seen)
    const { at } = model.requests[seen]
    await then(result)
    model.requests.length = 0
    return at - began
  }

  const hook = (session, event, fields) =>
    timeRun(["bash", "--norc", "-c", hookCommand("codex", event)], {
      cwd: session.worktree,
      env,
      input: JSON.stringify({ hook_event_name: event, session_id: session.nativeId, cwd: session.worktree, ...fields })
    })

  return {
    settle,
    node: () => timeRun([process.execPath, "-e", "0"], { cwd: repo, env }),
    ls: () => spex("session", "ls"),
    spex,
    lsClosed: () => spex("session", "ls", "--closed"),
    emptyHook: () => timeRun(["bash", "--norc", "-c", "cat >/dev/null"], { cwd: repo, env, input: "{}" }),
    idleToolHook: (session, bytes) =>
      hook(session, "PostToolUse", { tool_name: "Bash", tool_response: "x".repeat(bytes) }),
    editHook: (session, file) =>
      hook(session, "PreToolUse", {
        tool_name: "apply_patch",
        tool_input: { command: `*** Begin Patch\n*** Update File: ${file}\n*** End Patch` }
      }),

    /** A Stop that checks a declaration and publishes it. */
    stopHook: async (session, proposal) => {
      await world.spex(["session", "done", "--note", "timed", ...(proposal ? ["--propose", proposal] : [])], {
        cwd: session.worktree,
        env: { CODEX_THREAD_ID: session.nativeId }
      })
      editRecord(session, { state: { standing: { kind: "working" } } })
      const ms = await hook(session, "Stop", { stop_hook_active: false })
      const published = await json("session", "show", session.id)
      if (published.note !== "timed" || published.proposal !== proposal)
        throw new Error("the Stop hook published nothing")
      return ms
    },

    send: ({ id }) =>
      untilHeard(
        (cue) => spex("session", "send", id, cue),
        () => settle(id)
      ),

    /** The least that any program could do: connect and start the turn. Its thread runs no hooks. */
    bareSend: (threadId, client) =>
      untilHeard(async (cue) => {
        model.on(cue, [])
        const completed = client.notice("turn/completed", threadId)
        await timeRun([process.execPath, "scripts/bench/bare-send.cjs", world.socket, threadId, cue], { env })
        await completed
      }),

    launch: () =>
      untilHeard(
        (cue) => json("session", "new", cue),
        ({ id }) => settle(id).then(() => json("session", "close", id))
      ),

    addWorktree: async () => {
      const ms = await timeRun(["git", "worktree", "add", "--quiet", "--detach", "../plain"], { cwd: repo, env })
      await world.sh("git worktree remove ../plain")
      return ms
    },

    resume: async ({ id }) => {
      await json("session", "stop", id)
      return spex("session", "resume", id)
    },

    /** From Codex's `turn/started` to its `turn/completed`. */
    turn: async (client, threadId, steps, start) => {
      const cue = `Timed ${++cues}.`
      model.on(cue, steps)
      const [started, completed] = ["turn/started", "turn/completed"].map((method) => client.notice(method, threadId))
      await start(cue)
      const ms = (await completed).at - (await started).at
      model.requests.length = 0
      return ms
    },

    /** Adds finished records, copied from a real one. Gives a way to remove them. */
    addRecords: ({ id }, count) => {
      const template = readFileSync(`${stateDir}/sessions/${id}.json`, "utf8")
      const files = Array.from({ length: count }, () => {
        const copy = crypto.randomUUID()
        mkdirSync(`${stateDir}/runs/${copy}`)
        for (const name of ["timeline.jsonl", "usage.json"].filter((one) =>
          existsSync(`${stateDir}/runs/${id}/${one}`)
        ))
          copyFileSync(`${stateDir}/runs/${id}/${name}`, `${stateDir}/runs/${copy}/${name}`)
        writeFileSync(
          `${stateDir}/sessions/${copy}.json`,
          template.replaceAll(id, copy).replace(/"nativeId":"/, `$&${copy}`)
        )
        return `${stateDir}/sessions/${copy}.json`
      })
      return () => files.map((file) => rmSync(file))
    },

    /** Adds copies of a closed session's summary, which is all that a listing could read of it. */
    addArchives: ({ id }, count) => {
      const template = readFileSync(`${stateDir}/closed/${id}/session.json`, "utf8")
      for (const copy of Array.from({ length: count }, () => crypto.randomUUID())) {
        world.write(`${stateDir}/closed/${copy}/session.json`, template.replaceAll(id, copy))
      }
      return () => rmSync(`${stateDir}/closed`, { recursive: true })
    },
    retitle: (session, title) => editRecord(session, { title }),

    /** Lengthens a timeline with copies of its first event. */
    addEvents: (session, count) => {
      const file = `${stateDir}/runs/${session.id}/timeline.jsonl`
      appendFileSync(file, `${readFileSync(file, "utf8").split("\n")[0]}\n`.repeat(count))
      editRecord(session, {}, { timelineLength: statSync(file).size })
    },

    /** The most memory that a command's own process held, in MB. */
    peakMemory: async (...args) => {
      const probe = `${world.root}/peak.cjs`
      writeFileSync(probe, 'process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))')
      const { stderr } = await world.exec([process.execPath, "--require", probe, entry, ...args])
      return (Number(/peak (\d+)/.exec(stderr)[1]) * 1024) / 1e6
    }
  }
}
