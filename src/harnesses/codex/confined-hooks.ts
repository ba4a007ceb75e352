/**
 * Codex runs hooks outside its sandbox, in the worktree, where they may run a file of the worker's. So each of the
 * user's is switched off for the thread, and given again inside spex's sandbox.
 */

import { Effect, Predicate } from "effect"
import { shellWord } from "../../domain/naming.ts"
import type { Session } from "../../domain/record/session.ts"
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"
import { parseJson, valueAt } from "../../formats/json-text.ts"
import { parseToml } from "../../formats/toml.ts"
import { Files, Project, Sandbox } from "../../services/index.ts"
import { currentCommand } from "../shared/program.ts"
import { tellSwitchedOff } from "../shared/users-programs.ts"
import type { HookListing } from "./client/contract.ts"
import { isOurs } from "./hooks.ts"
import { inlineToml } from "./overrides.ts"
import { privateServer } from "./private-server.ts"
import { givenHooks, keyInThread, withoutNulls } from "./thread-hooks.ts"

interface Hooks {
  readonly events: Readonly<Record<string, unknown>>
  readonly state: Readonly<Record<string, unknown>>
}

/** Codex runs a hook's command with the user's shell. */
const inUsersShell = ["/bin/sh", "-c", `exec "\${SHELL:-$(command -v bash || echo sh)}" -c "$0"`]

const at = (value: unknown, key: string | number): unknown =>
  Predicate.isObject(value) ? Reflect.get(value, key) : undefined

/** A hook as its file has it, since Codex doesn't list all of its settings. Its key is the file and its place there. */
const definitionOf = (key: string, given: Hooks["events"]) =>
  Effect.gen(function* () {
    const [, file = "", name = "", groupIndex = "", index = ""] = /^(.*):(\w+):(\d+):(\d+)$/s.exec(key) ?? []
    const event = name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase())
    const text = file === givenHooks ? null : yield* (yield* Files).read(file)
    const all =
      text === null
        ? given
        : file.endsWith(".toml")
          ? (yield* parseToml(file, text)).hooks
          : valueAt(yield* parseJson(file, text), ["hooks"])
    const group = at(at(withoutNulls(all ?? {}), event), groupIndex)
    const hook = at(at(group, "hooks"), index)
    return Predicate.isRecord(group) && Predicate.isRecord(hook) ? { event, group, hook } : null
  })

export const withHooksConfined = (session: Session, listing: HookListing, policy: SandboxPolicy, hooks: Hooks) =>
  Effect.gen(function* () {
    const foreign = listing.hooks.filter(
      (hook) => hook.enabled && hook.trusted && hook.owner !== "organisation" && !isOurs(hook)
    )
    const due = foreign.flatMap(({ command, ...hook }) =>
      command === null || policy.unconfined.includes(command) ? [] : [{ ...hook, command }]
    )
    if (due.length === 0) return hooks

    const [{ root }, wrapper] = [yield* Project, yield* (yield* Sandbox).wrapperFor(policy)]
    const [events, state, wrapped] = [{ ...hooks.events }, { ...hooks.state }, new Set<string>()]
    for (const { key, command, owner } of due) {
      state[keyInThread(key, root, session.worktree)] = { enabled: false }
      const found = owner === "user" ? yield* definitionOf(key, hooks.events) : null
      if (found?.hook.command !== command) {
        yield* tellSwitchedOff(session, `The hook "${command}"`, command)
        continue
      }
      const confined = [...wrapper, ...inUsersShell, command].map(shellWord).join(" ")
      wrapped.add(confined)
      events[found.event] = [
        events[found.event] ?? [],
        { ...found.group, hooks: [{ ...found.hook, command: confined }] }
      ].flat()
    }
    // Only Codex knows the hash that it trusts a hook by.
    const hasher = yield* privateServer([...(yield* currentCommand(session)), "-c", `hooks=${inlineToml(events)}`])
    for (const { key, command, hash } of (yield* hasher.listHooks("/")).hooks) {
      if (wrapped.has(command ?? "")) state[key] = { trusted_hash: hash }
    }
    return { events, state }
  }).pipe(Effect.scoped)
