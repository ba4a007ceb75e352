import { randomUUID } from "node:crypto"
import { fireHooks } from "./hooks.js"

// z-code parses the shell and judges each simple command by its words, never by its paths. These approximate that.
const DANGEROUS = [
  /^rm( \S+)* (-[a-zA-Z]*[rR]|--recursive)/,
  /^rm( -\S+)* [^-\s]\S* [^-\s]/,
  /^rm .*\*/,
  /^(dd|umount|mount|mkfs\S*) /,
  /^find .* -delete\b/,
  /^rsync .*--del/,
  /^git reset .*--hard\b/,
  /^git (clean|push|checkout|worktree remove)( \S+)* (-[a-z]*f|--force)/,
  /^git (checkout|restore)( --)? \.\/?$/,
  /^git stash clear\b/
]
const READ_ONLY = /^(ls|cat|pwd|echo|head|tail|wc|grep|rg|true|git (status|log|diff|show))( [^>$`]*)?$/

const simpleCommands = (line) =>
  line
    .replace(/'[^']*'|"[^"]*"/g, "quoted")
    .split(/&&|[;|\n]+/)
    .map((part) => part.trim().replace(/^(?:(?:sudo|env|time|\w+=\S*) +)*/, ""))
    .filter(Boolean)

function decide(mode, tool, input) {
  const commands = tool.name === "Bash" ? simpleCommands(input.command) : undefined
  if (mode === "yolo") return "allow"
  if (mode === "guarded") {
    const words = commands?.map((part) => part.replace(/^git( -[Cc] \S+)+/, "git").replace(/ \d?>+ ?\S+/g, ""))
    return words?.some((part) => DANGEROUS.some((rule) => rule.test(part))) ? "ask-a-person" : "allow"
  }
  if (commands ? commands.every((part) => READ_ONLY.test(part)) : !tool.writes) return "allow"
  if (mode === "plan") return "deny"
  return mode === "edit" && tool.writes ? "allow" : "ask"
}

/** Why the call may not run, or undefined. Nobody is there to approve, so a question is a denial. */
export async function refusalFor(session, tool, fields, allowedByHook) {
  const { toolCallId, toolName, toolInput: input, riskLevel } = fields
  const decision = decide(session.mode, tool, input)
  if (decision === "allow" || (decision === "ask" && allowedByHook)) return undefined
  if (decision === "deny") {
    const reason = `Plan mode does not allow ${toolName}.`
    session.emit("permission.resolved", { toolCallId, toolName, decision, reason })
    return reason
  }
  const request = { requestId: `perm_${randomUUID()}`, reason: `${toolName} needs approval` }
  session.emit("permission.requested", { ...request, toolCallId, toolName, riskLevel, input })
  // No hook may approve a dangerous command in a person's place, so z-code doesn't fire PermissionRequest for one.
  let reason = `No permission client configured for ${toolName}`
  if (decision === "ask") {
    const { blocks, allow } = await fireHooks(session, "PermissionRequest", { ...fields, ...request })
    reason = allow && blocks.length === 0 ? undefined : blocks[0] || `Permission to use ${toolName} was not granted.`
  }
  const { requestId } = request
  session.emit("permission.resolved", { requestId, toolCallId, decision: reason ? "deny" : "allow", reason })
  return reason
}
