// What the drivers' suite needs to know about each agent: how to run it with a scripted model, and its tool for edits.
import { claudeNeeds } from "./needs.js"
import { openProject } from "./project.js"
import { openZcodeProject } from "./zcode/project.js"

const onScriptedModel = (harness) => async () => {
  const project = await openProject({ harness })
  return { ...project, on: project.model.on, told: (cue) => project.heard(cue).join("\n") }
}

const writeTool = (file) => ({ tool: "Write", input: { file_path: file, content: "new\n" } })

/** The programs that a row needs, by its id. */
export const programsOf = {
  codex: ["tmux"],
  "claude-headless": claudeNeeds,
  opencode: ["opencode"],
  gemini: ["gemini"]
}

/** By the id of the agent's surface. */
export const agents = {
  codex: {
    open: onScriptedModel("codex"),
    writes: (file) => ({ run: `apply_patch <<'E'\n*** Begin Patch\n*** Add File: ${file}\n+new\n*** End Patch\nE` })
  },
  claude: { open: onScriptedModel("claude"), writes: writeTool },
  opencode: {
    open: onScriptedModel("opencode"),
    writes: (filePath) => ({ tool: "write", input: { filePath, content: "new\n" } })
  },
  gemini: { open: onScriptedModel("gemini"), writes: (file) => ({ ...writeTool(file), tool: "write_file" }) },
  zcode: {
    open: async () => {
      const project = await openZcodeProject()
      return { ...project, on: project.chat.on }
    },
    writes: writeTool
  }
}
