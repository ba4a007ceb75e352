import type * as ChildProcesses from "node:child_process"

/** Node's own `spawn`, loaded on first use. Most hooks start no process, and the module costs a tenth of their time. */
export const spawn = ((...args: Parameters<typeof ChildProcesses.spawn>) =>
  process.getBuiltinModule("node:child_process").spawn(...args)) as typeof ChildProcesses.spawn
