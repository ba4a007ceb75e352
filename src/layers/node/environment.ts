import { forgeTokenVariables } from "../../domain/forge-address.ts"

/** Variables that tie git to one repository. A command run from a git hook or alias inherits them. */
const repositoryVariable =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|PREFIX|NAMESPACE)$/

/** Variables that name an agent's session, its sandbox or its terminal. */
const sessionVariable =
  /^(SPEX|CODEX|ZCODE|CLAUDE)(_CODE)?_(SESSION_ID|RUN_ID|OBSERVING|THREAD_ID|TOOL_CALL_ID|PROJECT_DIR|SANDBOX.*)$|^SPEX_(CHANNEL|MAIN_CHECKOUT|PORT|PORT_LAST)$|^CLAUDE(CODE|_PID|_EFFORT|_CODE_(ENTRYPOINT|CHILD_.*|MESSAGING_.*|SESSION_ATTENDED))$|^TMUX(_PANE)?$/

/** For a child that is the user's own tool, and runs nothing of a worker's. */
export const forgeTokens = (): NodeJS.ProcessEnv =>
  Object.fromEntries(forgeTokenVariables.map((name) => [name, process.env[name]]))

const noForgeTokens = Object.fromEntries(forgeTokenVariables.map((name) => [name, undefined]))

/** The caller's environment without forge tokens, or anything that would tie a child to the caller's session or checkout. */
export const neutralEnvironment = (additions: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !repositoryVariable.test(name) && !sessionVariable.test(name))
  ),
  ...noForgeTokens,
  ...additions
})
