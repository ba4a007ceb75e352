/** Brings what an earlier release stored up to today's shape. Whatever doesn't fit is left for today's schema to refuse. */

import { Predicate, Schema } from "effect"
import { usualDeadlines } from "../../domain/record/instructions.ts"
import { Proposal, Status, standingShownAs } from "../../domain/record/standing.ts"

type Stored = Readonly<Record<string, unknown>>

const fieldsOf = (value: unknown): Stored => (Predicate.isRecord(value) ? value : {})

const pick = (from: Stored, ...names: ReadonlyArray<string>) =>
  Object.fromEntries(names.map((name) => [name, from[name]]))

const addedInVersion2 = {
  ...{ ports: null, stack: null, pushed: null, pullRequest: null },
  ...{ pinned: null, queuedLaunch: null, failure: null, finish: null, budget: null, check: null, held: [], allowed: [] }
}

/** Version 1 had each harness's settings as fields of the launcher, with null for one that was not set. */
export const sessionFromVersion1 = (session: Stored): Stored => {
  const { name, harness, command, ...fields } = fieldsOf(session.launcher)
  const settings = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null))
  return { ...addedInVersion2, ...session, launcher: { name, harness, command, settings } }
}

/** The spare copy's version 1 had some of the fields of the record's version 2, and none of the user's instructions. */
export const identityFromVersion1 = (old: Stored) => {
  const [budget, queuedLaunch] = [fieldsOf(old.budget), fieldsOf(old.queuedLaunch)]
  return {
    ...pick(old, "id", "createdAt", "title", "launcher", "origin", "worktree", "cwd", "ports"),
    ...pick(old, "branch", "base", "baseCommit", "stack", "node"),
    source: null,
    reviews: null,
    agent: { ...pick(old, "nativeId", "process"), earlier: [] },
    instructions: {
      after: queuedLaunch.after ?? [],
      finish: fieldsOf(old.finish).mode ?? null,
      reviewer: null,
      pinned: old.pinned ? { ...fieldsOf(old.pinned), ...usualDeadlines } : null,
      maxMinutes: budget.minutes ?? null,
      maxTokens: budget.tokens ?? null,
      allowed: old.allowed ?? []
    },
    queue: { wasQueued: old.queuedLaunch !== null, place: [Date.parse(String(old.createdAt)) || 0, 0], followed: [] },
    landing: pick(old, "landed", "pushed", "pullRequest")
  }
}

const isShown = Schema.is(Schema.Struct({ status: Status, proposal: Proposal, note: Schema.NullOr(Schema.String) }))

const requestIn = (note: unknown) => {
  const [, kind] = /^(Approval|Answer) needed:/.exec(String(note)) ?? []
  return kind === undefined ? null : kind === "Answer" ? "answer" : "approval"
}

const standingFrom = (old: unknown, approval: unknown) => {
  if (!isShown(old)) return old
  return standingShownAs(old, approval === null ? null : (requestIn(old.note) ?? "approval"))
}

/** Version 2 was flat, and what was last sent back had a file of its own. */
export const sessionFromVersion2 = (old: Stored, sentBack: unknown): Stored => {
  const identity = identityFromVersion1(old)
  const [finish, exceeded] = [fieldsOf(old.finish), fieldsOf(fieldsOf(old.budget).exceeded)]
  const limit = String(exceeded.text).includes("token") ? "tokens" : "minutes"
  return {
    ...identity,
    ...pick(old, "revision", "updatedAt"),
    state: {
      standing: standingFrom(old, old.approval),
      provisional: standingFrom(old.provisional, null),
      ...pick(old, "approval", "stopped"),
      step: null,
      since: old.updatedAt
    },
    agent: { ...identity.agent, ...pick(old, "turn", "outbox"), forNextTurn: old.held },
    gates: pick(old, "toolFailures", "hookFailure", "occurrences", "specsSeen"),
    // The old count of tokens included those read from the cache, so it can't be compared with today's.
    queue: {
      ...identity.queue,
      failure: old.failure,
      limitHit: exceeded.at ? { at: exceeded.at, limit, tokensUsed: 0 } : null,
      stall: null
    },
    landing: {
      ...identity.landing,
      check: old.check,
      finishing: finish.doneFor ? { turn: finish.doneFor, outcome: { kind: "finished" } } : null,
      review: null,
      sentBack: Predicate.isRecord(sentBack)
        ? {
            ...pick(sentBack, "into", "withInherited", "head", "conflicts"),
            cause: Array.isArray(sentBack.conflicts) && sentBack.conflicts.length > 0 ? "conflict" : "check",
            onto: null,
            paths: []
          }
        : null,
      timesSentBack: finish.sentBack ?? 0
    }
  }
}

/** An event of an earlier release has no author, and only its sentence says that it is a landing or a request. */
export const upgradeEvent = (event: unknown) => {
  if (!Predicate.isRecord(event) || "by" in event) return event
  const { type, at, text, status } = event
  if (type === "status")
    return {
      ...event,
      cause: status === "asking" ? requestIn(event.note) : null,
      by: status === "awaiting" ? "worker" : "spex"
    }
  const [, branch, commit] = (type === "notice" && /^Landed on (\S+) as (\w+)\.$/.exec(String(text))) || []
  if (commit !== undefined) return { type: "landed", at, by: "spex", branch, commit }
  return { ...event, by: type === "notice" ? "spex" : "user" }
}
