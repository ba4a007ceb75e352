import { Effect } from "effect"
import { NodeClaimed } from "../../domain/errors/index.ts"
import type { Change } from "../../domain/transition.ts"
import { cleanText, linksIn } from "../../formats/spec-markdown.ts"
import { Files, Landing, SessionStore } from "../../services/index.ts"
import { findNode } from "./load.ts"

/** The node that a prompt names. In a repository with no specs, `[[x]]` is only text. */
export const claimIn = (prompt: string, where: { readonly tree: string } | { readonly commit: string }) =>
  Effect.gen(function* () {
    const [link] = linksIn(cleanText(prompt))
    if (link === undefined) return null
    const files = yield* "tree" in where ? (yield* Files).specs(where.tree) : (yield* Landing).specsAt(where.commit)
    if (files.length === 0) return null
    const { path, text } = yield* findNode(files, link.id)
    return { id: link.id, path, text: cleanText(text) }
  })

/** The record is the claim, so it ends exactly when the session does. A record that can't be read might hold it. */
export const createClaiming = (created: Change) =>
  Effect.gen(function* () {
    const store = yield* SessionStore
    const { node } = created.session
    if (node !== null) {
      yield* store.lock("claims", "1 minute")
      const { sessions, corrupt } = yield* store.list
      const holder = sessions.find((session) => session.node === node)
      if (holder !== undefined) return yield* new NodeClaimed({ node, sessionId: holder.id, title: holder.title })
      if (corrupt[0] !== undefined) return yield* corrupt[0]
    }
    yield* store.create(created)
  }).pipe(Effect.scoped)
