import { Effect } from "effect"
import { SessionsRemain } from "../../domain/errors/index.ts"
import { shortId } from "../../domain/naming.ts"
import { inTurn } from "../../domain/record/pending-work.ts"
import { isListed } from "../../domain/record/reviewing.ts"
import type { Session } from "../../domain/record/session.ts"
import { hintsFolder } from "../../domain/state-paths.ts"
import { describeUnlanded } from "../../domain/work.ts"
import {
  type Damaged,
  Files,
  type Harness,
  HookPlane,
  Installation,
  Project,
  Reporter,
  SavedWork,
  SessionWork,
  StoreRepair,
  Supervisor,
  type UserChange,
  Worktrees
} from "../../services/index.ts"
import { commandFor } from "../config/launchers.ts"
import { loadPrivateConfig } from "../config/load.ts"
import { installedRows, readManifest, withoutEdit } from "../config/manifest.ts"
import { sharedServers } from "../harness/registry.ts"
import { listSessions } from "../observe/sessions.ts"
import { checkoutEdits } from "../project-files/materialize.ts"
import { listRecords } from "../records/damage.ts"
import { close } from "../session/close.ts"
import { removeReviewer } from "../session/closing/reviewer.ts"
import { substituteFor } from "../session/closing/substitute.ts"

const atStake = (session: Session) =>
  Effect.gen(function* () {
    if (session.origin === "self-started" || !isListed(session)) return []
    const unlanded = describeUnlanded(yield* (yield* SessionWork).work(session))
    const what = unlanded === null ? inTurn(session) && "is working" : `has ${unlanded}`
    return what ? [`${shortId(session.id)} ${what}`] : []
  })

const damagedAtStake = (damaged: Damaged) =>
  Effect.map(Effect.flatMap(substituteFor(damaged), atStake), (reasons) =>
    reasons.map(
      (reason) =>
        `${reason}, and a damaged record, so only "spex session close ${shortId(damaged.id)} --force" closes it`
    )
  )

const requireNothingAtStake = Effect.gen(function* () {
  // Listing ends the turns that have died, which would otherwise read as working.
  yield* listSessions({ all: true })
  const { sessions, damaged } = yield* listRecords
  const { worktrees } = yield* (yield* StoreRepair).leftovers
  // A process that outlived its session can make that folder again. With no `.git`, it has only files to lose.
  const files = yield* Files
  const orphans = yield* Effect.filter(worktrees, (path) => files.exists(`${path}/.git`))
  const reasons = [
    ...(yield* Effect.forEach(sessions, atStake)).flat(),
    ...(yield* Effect.forEach(damaged, damagedAtStake)).flat(),
    ...orphans.map((path) => `${path} is a worktree with no record`)
  ]
  return reasons.length > 0 ? yield* new SessionsRemain({ reasons }) : { sessions: sessions.filter(isListed), damaged }
})

/** Only the files that `init` changed here: entries that came with a clone are the repository's. */
const planRestores = (rows: ReadonlyArray<Harness>) =>
  Effect.gen(function* () {
    const [files, manifest] = [yield* Files, yield* readManifest]
    const plans = yield* Effect.forEach(yield* checkoutEdits(rows.map(({ surface }) => surface)), (edit) =>
      Effect.gen(function* () {
        const [written, current] = [manifest.files[edit.path], yield* files.read(edit.path)]
        if (written === undefined || current === null) return []
        const restored = yield* withoutEdit(edit, written, current)
        return restored === current ? [] : [{ path: edit.path, restored }]
      })
    )
    return plans.flat()
  })

/** An agent that is no longer installed can't be asked to edit its configuration, and that must not trap the user. */
const distrust = (row: Harness) =>
  Effect.gen(function* () {
    const command = yield* commandFor(row, yield* Effect.orElseSucceed(loadPrivateConfig, () => ({})))
    const { notice } = yield* Reporter
    return yield* Effect.catchIf(
      row.surface.distrust(command),
      ({ _tag }) => _tag === "CommandMissing",
      ({ summary }) => Effect.as(notice(`${summary} Its own configuration was left as it is.`), [])
    )
  })

/** The inverse of `init`. The project's state goes last, so that a run that was cut short can be repeated. */
export const uninstall = Effect.gen(function* () {
  const [files, { root, commonDir }, { home }, { progress, notice }] = yield* Effect.all([
    Files,
    Project,
    Installation,
    Reporter
  ])
  const rows = yield* installedRows
  const restores = yield* planRestores(rows)
  const { sessions, damaged } = yield* requireNothingAtStake

  const supervisor = yield* Supervisor
  yield* supervisor.stop
  yield* progress("Closing the sessions")
  for (const { id, force } of [
    ...sessions.map(({ id }) => ({ id, force: false })),
    ...damaged.map(({ id }) => ({ id, force: true }))
  ]) {
    const { kept, rescued } = yield* close(id, force)
    const places = [...(kept === null ? [] : [kept]), ...rescued.map(({ ref }) => ref)]
    if (places.length > 0)
      yield* notice(`What session ${shortId(id)} held outside its branch is kept at ${places.join(", ")}`)
  }
  yield* Effect.forEach(
    (yield* listRecords).sessions.filter((one) => !isListed(one)),
    removeReviewer
  )
  for (const path of (yield* (yield* StoreRepair).leftovers).worktrees) {
    yield* notice(`No session owned ${path}. It is now at ${yield* (yield* SavedWork).keepFolder(path)}`)
  }
  yield* supervisor.stop
  for (const { keepStopped } of yield* sharedServers) yield* Effect.scoped(keepStopped)
  const distrusted = yield* Effect.forEach(rows, distrust)

  for (const folder of [root, commonDir]) yield* files.remove(`${hintsFolder(home, folder)}/governed`, home)
  for (const { path, restored } of restores) {
    yield* restored === null ? files.remove(yield* files.realPath(path), root) : files.write(path, restored)
  }
  for (const folder of new Set([
    root,
    ...sessions.flatMap(({ origin, worktree, cwd }) => (origin === "self-started" ? [worktree, cwd] : []))
  ])) {
    yield* files.remove(`${folder}/.spex/.gitignore`, folder)
  }
  yield* (yield* Worktrees).removeSpexFolders
  if (yield* (yield* StoreRepair).destroy) yield* (yield* HookPlane).uninstall

  const changed: ReadonlyArray<UserChange> = [
    ...restores.map(({ path, restored }) => ({ path, reason: restored === null ? "removed" : "restored" })),
    ...distrusted.flat()
  ]
  return { root, closed: [...sessions, ...damaged].map(({ id }) => id), changed }
})
