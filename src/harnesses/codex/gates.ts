/** Where Codex's hooks differ from Claude Code's hook contract, which they otherwise follow. */

import { Effect, Either, Schema } from "effect"
import { jsonDecoder } from "../../domain/decode.ts"
import { hookCommand } from "../../domain/hook-command.ts"
import { Files, Project, type Surface } from "../../services/index.ts"
import * as family from "../shared/claude-family.ts"
import { surfaceId } from "./hooks.ts"
import { privateServer } from "./private-server.ts"
import { serverGivenHooks } from "./thread-hooks.ts"

/** Codex takes plain text as context too, and that still reads well after whatever the user's shell prints. */
export const renderReply: Surface["renderReply"] = (event, reply) =>
  reply?.kind === "context" ? reply.text : family.renderReply(event, reply)

const decodeContext = jsonDecoder(
  Schema.Struct({
    payload: Schema.Struct({ approvals_reviewer: Schema.String, approval_policy: Schema.Unknown })
  })
)

/** The hook fires even if a model reviews the request, and only the turn's saved settings tell. */
export const isReviewedByAgent: NonNullable<Surface["isReviewedByAgent"]> = ({ transcript }) =>
  Effect.gen(function* () {
    const line = transcript === null ? null : yield* (yield* Files).findLastLine(transcript, /"type":"turn_context"/)
    const settings = Either.getOrNull(decodeContext(line ?? ""))?.payload
    return settings !== undefined && settings.approvals_reviewer !== "user" && settings.approval_policy !== "untrusted"
  })

export const tryPrompt: NonNullable<Surface["tryPrompt"]> = (command, text) =>
  Effect.gen(function* () {
    const { root } = yield* Project
    const plain = yield* privateServer(command)
    const codex = (yield* serverGivenHooks(yield* plain.listHooks(root), command)) ?? plain
    const ours = hookCommand(surfaceId, "UserPromptSubmit")
    const hook = (yield* codex.listHooks(root)).hooks.find((one) => one.command === ours)
    return hook === undefined ? { blocked: false, said: "" } : yield* codex.tryPromptHook(root, hook.key, text)
  }).pipe(Effect.scoped)
