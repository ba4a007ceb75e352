// A throwaway spex project whose `zcode` is the stand-in, or the binary that SPEX_TEST_ZCODE names.
import { mkdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { openProject } from "../project.js"
import { startChatModel } from "./model.js"
import { zcodeBinary } from "./sandbox.js"

/** A step that runs spex with the command that the agent was taught. */
export const spexStep = (args) => (conversation) => ({
  run: `${/^(['/].*) session ask --note/m.exec(conversation)?.[1] ?? "spex-was-never-taught"} ${args}`
})

export const declares = (note, proposal) =>
  spexStep(`session done ${proposal ? `--propose ${proposal} ` : ""}--note '${note}'`)

export const forever = () => new Promise(() => {})

export async function openZcodeProject({ harness = "zcode", ...options } = {}) {
  const project = await openProject({ ...options, init: false })
  const { root, home, env } = project
  const chat = await startChatModel()
  chat.configure(home)
  for (const folder of ["bin", "tmp"]) mkdirSync(join(root, folder))
  symlinkSync(zcodeBinary, join(root, "bin/zcode"))
  Object.assign(env, { PATH: `${root}/bin:${env.PATH}`, ZCODE_DATA_BASE_DIR: home, TMPDIR: join(root, "tmp") })
  if (harness !== null) await project.json(["init", "--harness", harness])

  return {
    ...project,
    chat,
    config: join(home, ".zcode/cli/config.json"),
    launch: (prompt, script = [], launcher = "zcode") => {
      chat.on(prompt, script)
      return project.json(["session", "new", "--launcher", launcher, "--", prompt])
    },
    /** Runs z-code as a person would, to its end. */
    selfStart: (prompt, script = [], { flags = [], ...runOptions } = {}) => {
      chat.on(prompt, script)
      return project.exec(["zcode", ...flags, `--prompt=${prompt}`], runOptions)
    },
    /** Every text in the latest request to the model that holds `cue`. */
    told: (cue) =>
      chat.requests
        .map(({ messages }) => messages.map(({ content }) => content).join("\n"))
        .findLast((text) => text.includes(cue)) ?? "",
    quiet: () => expect.poll(project.processes).toEqual([]),
    close: async () => {
      await chat.close()
      await project.close()
    }
  }
}
