import { Layer } from "effect"
import { Harnesses } from "../services/index.ts"
import { gemini } from "./acp/gemini.ts"
import { openCode } from "./acp/opencode.ts"
import { acpRow } from "./acp/row.ts"
import { claudeHeadless } from "./claude/row.ts"
import { scriptedClaude } from "./claude/scripted.ts"
import { codexHeadless } from "./codex/headless.ts"
import { codex } from "./codex/interactive.ts"
import { scriptedCodex } from "./codex/scripted.ts"
import { zcode } from "./zcode/row.ts"

export const registry = {
  rows: [codexHeadless, codex, claudeHeadless, acpRow(openCode), acpRow(gemini), zcode],
  defaultLauncher: codexHeadless.id
}

export const HarnessesLive = Layer.succeed(Harnesses, registry)

/** The agent that `spex demo` runs. */
export const demoAgent = { harness: codexHeadless, agent: scriptedCodex(), inClone: ".bin/codex" }

/** The demo also runs this agent, where it is installed. */
export const secondDemoAgent = {
  harness: claudeHeadless,
  agent: scriptedClaude,
  inClone: `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`
}
