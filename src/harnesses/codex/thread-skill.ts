/**
 * Gives a thread spex's skill. Once a sandbox hides anything, Codex starts one for each file that it looks at in the
 * tree, and it looks in every folder above a skill for that skill's plugin. That takes seconds.
 */

import { Effect } from "effect"
import type { Session } from "../../domain/record/session.ts"
import { skillsFolder } from "../../domain/state-paths.ts"
import { skill } from "../../domain/teaching.ts"
import { Files, Installation } from "../../services/index.ts"
import type { Connection } from "./client/contract.ts"
import { anchor } from "./hooks.ts"

export const giveSkill = (connection: Connection, { worktree }: Session) =>
  Effect.gen(function* () {
    const [files, { home }] = yield* Effect.all([Files, Installation])
    const write = (path: string, text: string) =>
      Effect.flatMap(files.read(path), (before) => (before === text ? Effect.void : files.write(path, text)))
    const inTree = `${worktree}/${anchor}/skills`
    const names = (yield* (yield* Files).list(inTree)).filter((name) => !name.startsWith("."))
    if (!names.includes("spex")) {
      yield* write(`${skillsFolder(home)}/spex/SKILL.md`, skill)
      return yield* connection.setSkillFolders([skillsFolder(home)])
    }
    // This ends the search at once. It would rename any other skill there.
    if (names.length > 1 || (yield* files.realPath(`${inTree}/.codex-plugin`)) !== `${inTree}/.codex-plugin`) return
    if (yield* files.exists(`${inTree}/.codex-plugin`)) return
    yield* files.write(`${inTree}/.codex-plugin/.gitignore`, "*\n")
    yield* files.write(`${inTree}/.codex-plugin/plugin.json`, '{ "name": "spex" }\n')
  })
