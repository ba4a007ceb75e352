import { Effect } from "effect"
import { NodeClaimed } from "../../../domain/errors/index.ts"
import type { SessionId } from "../../../domain/ids.ts"
import { firstPromptIn } from "../../../domain/record/identity.ts"
import type { Change } from "../../../domain/record/transition.ts"
import { worktreePath } from "../../../domain/state-paths.ts"
import { cleanText, linksIn } from "../../../formats/spec-markdown.ts"
import { type Damaged, Diffs, Files, Locks, Project, SessionStore } from "../../../services/index.ts"
import { findNode } from "./load.ts"

/** The node that a prompt names. In a repository with no specs, `[[x]]` is only text. */
export const claimIn = (prompt: string, where: { readonly tree: string } | { readonly commit: string }) =>
  Effect.gen(function* () {
    const [link] = linksIn(cleanText(prompt))
    if (link === undefined) return null
    const files = yield* "tree" in where ? (yield* Files).specs(where.tree) : (yield* Diffs).specsAt(where.commit)
    if (files.length === 0) return null
    const { path, text } = yield* findNode(files, link.id)
    return { id: link.id, path, text: cleanText(text) }
  })

/**
 * Whether a damaged session may hold a node. With no spare identity its first prompt tells, and with neither, any
 * launched session might.
 */
const mayHold = ({ id, identity }: Damaged, node: string) =>
  Effect.gen(function* () {
    if (identity !== null) return identity.node === node
    const salvaged = yield* Effect.orElseSucceed((yield* SessionStore).salvage(id), () => null)
    const prompt = firstPromptIn(id, salvaged?.events ?? [])
    if (prompt !== null) return linksIn(cleanText(prompt.text))[0]?.id === node
    return yield* (yield* Files).exists(worktreePath((yield* Project).stateDir, id))
  })

/** The caller holds the lock `claims`. `own` is the session that wants the node, if it has a record. */
export const requireUnclaimed = (node: string, own: SessionId | null = null) =>
  Effect.gen(function* () {
    const { sessions, damaged } = yield* (yield* SessionStore).list
    const holder = sessions.find((session) => session.node === node && session.id !== own)
    if (holder !== undefined) return yield* new NodeClaimed({ node, sessionId: holder.id, title: holder.title })
    const [suspect] = yield* Effect.filter(damaged, (one) => mayHold(one, node))
    if (suspect !== undefined) return yield* suspect.error
  })

/** The record is the claim, so it ends exactly when the session does. */
export const createClaiming = (created: Change) =>
  Effect.gen(function* () {
    const { node } = created.session
    if (node !== null) yield* Effect.zipRight((yield* Locks).lock("claims", "1 minute"), requireUnclaimed(node))
    yield* (yield* SessionStore).create(created)
  }).pipe(Effect.scoped)
