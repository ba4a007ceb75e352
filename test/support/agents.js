// What the drivers' suite needs to know about each agent: how to run it with a scripted model, and its tool for edits.
import { openProject } from "./project.js"
import { openZcodeProject } from "./zcode/project.js"

const onScriptedModel = async () => {
  const project = await openProject()
  return { ...project, on: project.model.on, told: (cue) => project.heard(cue).join("\n") }
}

const writeTool = (file) => ({ tool: "Write", input: { file_path: file, content: "new\n" } })

/** By the id of the agent's surface. */
export const agents = {
  codex: {
    open: onScriptedModel,
    writes: (file) => ({ run: `apply_patch <<'E'\n*** Begin Patch\n*** Add File: ${file}\n+new\n*** End Patch\nE` })
  },
  zcode: {
    open: async () => {
      const project = await openZcodeProject()
      return { ...project, on: project.chat.on }
    },
    writes: writeTool
  }
}
