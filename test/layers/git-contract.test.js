// What programs rely on in the services that use git, against both the fakes and real git.
import { writeFileSync } from "node:fs"
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { worktreePath } from "../../src/domain/state-paths.ts"
import {
  Files,
  Git,
  GitSettings,
  Landing,
  ProcessProbe,
  Project,
  SavedWork,
  SessionWork,
  Worktrees
} from "../../src/services/index.ts"
import { makeFakes } from "../../src/testing.ts"
import { scratchRepository } from "../support/scratch-repository.js"

const fake = Effect.sync(() => {
  const { world, layer } = makeFakes()
  const edit = ({ worktree }) => Object.assign(world.git.worktrees.get(worktree), { uncommitted: ["loose.txt"] })
  const commit = ({ worktree }) => world.git.commit(worktree, { "a.txt": "a" })
  return { layer, commit, edit, commitOnMain: (text) => world.git.commitOnMain({ "a.txt": text }) }
})

const live = Effect.map(scratchRepository, ({ layer, sh }) => ({
  layer: layer(),
  commit: ({ worktree }) => sh("echo a > a.txt; git add a.txt; git commit -qm Work", worktree),
  commitOnMain: (text) => sh(`echo ${text} > a.txt; git add a.txt; git commit -qm Mine`),
  edit: ({ worktree }) => sh("echo a > loose.txt", worktree)
}))

const mainOnly = { into: null, withInherited: false }
const plainly = { squash: false, mustCommit: false, squashMessages: ["Squash"], mergeMessages: ["Merge"] }

describe.each([
  ["fake", fake],
  ["live", live]
])("Git and Landing, %s", (_, open) => {
  const contract = (name, body) =>
    it.scopedLive(name, () =>
      Effect.flatMap(open, ({ layer, ...worker }) =>
        Effect.gen(function* () {
          const [landing, files, { root, stateDir }] = yield* Effect.all([Landing, Files, Project])
          const git = Object.assign({}, ...(yield* Effect.all([Git, GitSettings, Worktrees, SessionWork, SavedWork])))
          const id = "abcdef00-0000-4000-8000-000000000000"
          const place = { worktree: worktreePath(stateDir, id), branch: "spex/abcdef/task" }
          const checkout = {
            id,
            origin: "dispatched",
            landing: { landed: null },
            ...place,
            ...(yield* git.resolveBase(root, null))
          }
          yield* git.addWorktree(checkout)
          yield* git.finishSetup(checkout, { hasIgnoredFiles: false })
          yield* git.refresh(checkout)
          yield* body({ git, landing, files, root, checkout, worker })
        }).pipe(Effect.provide(layer))
      )
    )

  contract("starts a worktree at its base, with nothing to land", function* ({ git, files, root, checkout }) {
    expect(yield* git.position(root)).toEqual({ branch: "main", commit: checkout.baseCommit })
    expect(yield* files.exists(`${checkout.worktree}/.git`)).toBe(true)
    expect(yield* git.work(checkout)).toMatchObject({ head: checkout.baseCommit, ahead: 0, uncommitted: [] })
    expect(yield* git.needsMigration(checkout)).toBe(false)
    expect((yield* Effect.flip(git.resolveBase(root, "nowhere")))._tag).toBe("UnknownBase")
  })

  contract("sees commits and loose work, and rescues them only if told to", function* ({ git, checkout, worker }) {
    worker.commit(checkout)
    worker.edit(checkout)
    const work = yield* git.work(checkout)
    expect(work).toMatchObject({ ahead: 1, uncommitted: ["loose.txt"], landed: false })
    expect(yield* git.heads([checkout])).toEqual([work.head])
    expect(yield* git.rescue(checkout, false)).toEqual([])
    expect(yield* git.rescue(checkout, true)).toEqual([{ ref: expect.stringMatching(/^refs\/spex\//), nested: null }])
  })

  contract("removes a worktree with its branch, and can do so again", function* ({ git, files, checkout }) {
    for (const _ of [1, 2]) {
      expect(yield* git.removeWorktree(checkout, checkout.baseCommit)).toEqual({ isBranchKept: false, leftOver: null })
    }
    expect([yield* files.exists(checkout.worktree), yield* git.heads([checkout])]).toEqual([false, [null]])
  })

  contract("lands a commit once, and moves the base to it", function* ({ git, landing, root, checkout, worker }) {
    worker.commit(checkout)
    const { head } = yield* git.work(checkout)
    const preview = yield* landing.preview(checkout, head, mainOnly)
    expect(preview).toMatchObject({ branch: "main", onto: checkout.baseCommit, commits: [{ id: head }], conflicts: [] })
    const commit = yield* landing.commit(checkout, preview, plainly)
    const plan = { sessionId: checkout.id, branch: "main", head, onto: preview.onto, commit }
    expect(yield* landing.land(plan, [checkout])).toEqual({ ...plan, leftAlone: [] })
    yield* landing.forget

    const landed = { ...checkout, landing: { landed: { head, commit } } }
    expect([(yield* git.position(root)).commit, yield* git.landingStates([landed])]).toEqual([
      commit,
      [{ isOnBase: true, isAll: true, revertedBy: null }]
    ])
    expect(yield* landing.preview(landed, head, mainOnly)).toMatchObject({ onto: commit, commits: [] })
    expect(yield* landing.land(plan, [checkout])).toBe(null)
  })

  if (open === live) {
    contract(
      "ends what the sandbox of a commit-msg hook leaves behind",
      function* ({ git, landing, checkout, worker }) {
        worker.commit(checkout)
        const preview = yield* landing.preview(checkout, (yield* git.work(checkout)).head, mainOnly)
        writeFileSync(`${yield* git.hooksFolder}/commit-msg`, "", { mode: 0o755 })
        const confineHook = () =>
          Effect.succeed({
            confine: (_command, _cwd, start) => start("sleep 30 >/dev/null 2>&1 & echo $! >&2; exit 1"),
            advise: () => null
          })
        const { output } = yield* Effect.flip(
          landing.commit(checkout, preview, { ...plainly, squash: true, confineHook })
        )
        expect(output).toMatch(/^\d+$/)
        const left = (yield* ProcessProbe).inspect(Number(output))
        expect(yield* Effect.repeat(Effect.delay(left, 20), { while: Boolean, times: 500 })).toBe(null)
      }
    )
  }

  contract("finds a conflict with the base, but none with an earlier commit of it", function* (scene) {
    const { git, landing, checkout, worker } = scene
    worker.commit(checkout)
    worker.commitOnMain("b")
    const { head } = yield* git.work(checkout)
    expect((yield* landing.preview(checkout, head, mainOnly)).conflicts).toEqual(["a.txt"])
    expect((yield* git.unresolved(checkout, head, mainOnly, ["a.txt"])).conflicts).toEqual(["a.txt"])
    expect(yield* landing.preview(checkout, head, { ...mainOnly, onto: checkout.baseCommit })).toMatchObject({
      onto: checkout.baseCommit,
      conflicts: [],
      files: [{ path: "a.txt" }]
    })
  })

  contract("refuses a target that is no branch", function* ({ landing, checkout }) {
    for (const into of [null, "nowhere"]) {
      const preview = landing.preview({ ...checkout, base: null }, checkout.baseCommit, { ...mainOnly, into })
      expect((yield* Effect.flip(preview))._tag).toBe("NoMergeTarget")
    }
  })
})
