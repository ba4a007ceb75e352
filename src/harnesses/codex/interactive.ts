import { Schema } from "effect"
import type { Settings } from "../../domain/config.ts"
import type { Harness } from "../../services/index.ts"
import { parseHook } from "../shared/claude-family.ts"
import { model } from "../shared/settings.ts"
import { bundledBubblewrap } from "./bubblewrap.ts"
import { diagnose } from "./diagnose.ts"
import { paneDriver } from "./driver.ts"
import { isReviewedByAgent, renderReply, tryPrompt } from "./gates.ts"
import { anchor, bindings, hooksFile, surfaceId } from "./hooks.ts"
import { observer } from "./observer.ts"
import { resumeArg } from "./pane.ts"
import { command } from "./reader.ts"
import { conversationFolders } from "./sandbox.ts"
import { sharedLimits } from "./shared-limits.ts"
import { distrust, trust } from "./trust.ts"
import { requireSupported } from "./version.ts"

const settings: Settings = {
  model,
  effort: {
    schema: Schema.Literal("none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"),
    description: "How hard the model reasons. Each model takes only some of the levels."
  },
  profile: {
    schema: Schema.String.pipe(Schema.pattern(/^[\w-]+$/, { message: () => "expected letters, digits, _ and -" })),
    description: "One of your Codex profiles. One that spex.json names may only choose the model and tighten limits."
  },
  sandbox: {
    schema: Schema.Literal("read-only", "workspace-write", "danger-full-access"),
    description: "Codex's sandbox. Only spex.local.json may say danger-full-access."
  },
  approval: {
    schema: Schema.Literal("untrusted", "on-request", "never"),
    description: "When Codex asks for approval. Only spex.local.json may say never."
  }
}

/** Codex with its terminal interface, in a tmux pane. */
export const codex: Harness = {
  id: surfaceId,
  command,
  settings,
  tightestSettings: { sandbox: "read-only" },
  sharedLimits,
  headless: false,
  launchOneShot: false,
  resumeArg,
  observer,
  bundledBubblewrap,
  surface: {
    id: surfaceId,
    hooksFile,
    hooks: bindings,
    anchor,
    mountedFolders: [anchor, ".agents", ".aws"],
    contractFile: "AGENTS.md",
    otherSettings: ["AGENTS.override.md", ".agents"],
    startupSettings: ["config.toml", "rules", "agents"].map((name) => `${anchor}/${name}`),
    login: "codex login",
    userFolder: {
      usual: anchor,
      variable: "CODEX_HOME",
      secrets: [
        ...[
          "auth.json",
          ".credentials*",
          "secrets*",
          "*config.toml",
          ".env*",
          "*sqlite",
          "*sqlite-wal",
          "history*",
          "memories*",
          "log*"
        ],
        "session_index*",
        ...conversationFolders
      ]
    },
    skillsFolder: `${anchor}/skills`,
    driverGivesSkill: true,
    commandsFolder: null,
    sessionVariable: "CODEX_THREAD_ID",
    sandboxProgram: "codex-linux-sandbox",
    ownsItsEnvironment: false,
    parseHook,
    renderReply,
    refusesByExitCode: true,
    isReviewedByAgent,
    tryPrompt,
    requireSupported,
    trust,
    diagnose,
    distrust
  },
  driver: paneDriver
}
