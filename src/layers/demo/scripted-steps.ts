/** The steps of a script, and the reply that each makes. */

export type Step =
  /** A shell command. With `escalate` as its reason, it asks to run outside the sandbox. */
  | { readonly run: string; readonly escalate?: string; readonly yieldMs?: number }
  /** Arguments for spex, run with the command that the agent was taught. */
  | { readonly spex: string }
  /** A sub-agent's task. Only the real models' sub-agents have a name. */
  | { readonly spawn: string; readonly name?: string }
  /** Any other of the agent's tools. */
  | { readonly tool: string; readonly input: object; readonly namespace?: string }
  | { readonly say: string }
  | { readonly fail: true }

export interface Reply {
  readonly id: string
  readonly conversation: string
  /** Codex gives the models that it knows a tool that runs JavaScript, and they reach the shell only through that. */
  readonly hasRealTools: boolean
}

export const itemFor = (step: Exclude<Step, { fail: true }>, { id, conversation, hasRealTools }: Reply) => {
  const call = (name: string, input: object, namespace?: string) => ({
    type: "function_call",
    call_id: id,
    name,
    namespace,
    arguments: JSON.stringify(input)
  })
  const shell = (input: object) => {
    if (!hasRealTools) return call("exec_command", input)
    // Without the first line, the call would return after 30 s of waiting for an approval.
    const code = `// @exec: {"yield_time_ms": 300000}\ntext(await tools.exec_command(${JSON.stringify(input)}))`
    return { type: "custom_tool_call", call_id: id, name: "exec", input: code }
  }

  if ("say" in step)
    return { type: "message", role: "assistant", id, content: [{ type: "output_text", text: step.say }] }
  if ("spawn" in step) {
    return hasRealTools
      ? call("spawn_agent", { task_name: step.name ?? id, message: step.spawn, fork_turns: "none" }, "collaboration")
      : call("spawn_agent", { message: step.spawn }, "multi_agent_v1")
  }
  if ("tool" in step) return call(step.tool, step.input, step.namespace)
  if ("spex" in step) {
    const taught = /^(['/].*) session ask --note/m.exec(conversation)?.[1] ?? "spex-was-never-taught"
    return shell({ cmd: `${taught} ${step.spex}`, yield_time_ms: 30_000 })
  }
  const escalation = step.escalate && { sandbox_permissions: "require_escalated", justification: step.escalate }
  return shell({ cmd: step.run, yield_time_ms: step.yieldMs ?? 30_000, ...escalation })
}
