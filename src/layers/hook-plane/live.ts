import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { Effect, Either, Schema } from "effect"
import { codeCacheName } from "../../domain/code-cache.ts"
import { Declaration } from "../../domain/declaration.ts"
import { jsonDecoder } from "../../domain/decode.ts"
import type { NativeId } from "../../domain/ids.ts"
import { limits } from "../../domain/limits.ts"
import { shellWord } from "../../domain/naming.ts"
import { Verdict } from "../../domain/record/landing-state.ts"
import { scriptsFolder, skillsFolder, verdictFolder, workerScriptIn } from "../../domain/state-paths.ts"
import { type Declarer, HookPlane, Installation } from "../../services/index.ts"
import { removeEmptyFolders } from "../files.ts"
import { isInPlace } from "../installation.ts"
import { live } from "../live.ts"
import {
  ifPresent,
  listFolder,
  makePrivateFolder,
  onFile,
  readText,
  readUntrusted,
  unless,
  writeAtomic,
  writeIfChanged
} from "../node/disk.ts"
import { hookScript, workerScript } from "./scripts.ts"

const decode = jsonDecoder(Declaration)

const decodeVerdict = jsonDecoder(Schema.Struct({ version: Schema.Literal(1), verdict: Verdict }))
const verdictFile = (worktree: string) => join(verdictFolder(worktree), "verdict.json")
const isReviewers = (worktree: string) => verdictFolder(worktree) !== worktree && fs.existsSync(verdictFolder(worktree))
const logBytes = 1024 * 1024

/** JSON can take six bytes for a character. */
const maxBytes = 6 * limits.noteCharacters + 1024

/** From the tree's root down to `cwd`. An agent started in a subfolder may write only from there down. */
const folders = ({ worktree, cwd }: Pick<Declarer, "worktree" | "cwd">): ReadonlyArray<string> =>
  cwd.startsWith(`${worktree}/`)
    ? [...folders({ worktree, cwd: dirname(cwd) }), join(cwd, ".spex")]
    : [join(worktree, ".spex")]

const fileName = (nativeId: NativeId | null) =>
  `declared${nativeId === null ? "" : `.${encodeURIComponent(nativeId)}`}.json`

/** A folder reached through a link is ignored, so a worker can't aim a hook at files outside its tree. */
const filesOf = (by: Declarer) =>
  folders(by)
    .filter(
      (folder) => unless(["ENOENT", "ENOTDIR", "ELOOP", "EACCES"], () => fs.realpathSync.native(folder)) === folder
    )
    .flatMap((folder) =>
      [...(by.agent.nativeId === null ? [] : [by.agent.nativeId]), ...(by.origin === "dispatched" ? [null] : [])].map(
        (id) => join(folder, fileName(id))
      )
    )

const leave = (folder: string, name: string, declaration: Declaration) =>
  unless(["EROFS", "EACCES", "EPERM"], () => {
    // A recursive mkdir would report a read-only mount as ENOENT.
    unless(["EEXIST"], () => fs.mkdirSync(folder))
    writeIfChanged(join(folder, ".gitignore"), "*\n", 0o644)
    writeAtomic(join(folder, name), JSON.stringify(declaration), 0o644)
  }) !== null

export const HookPlaneLive = live(
  HookPlane,
  Effect.map(Installation, (installation) => {
    const bin = join(installation.home, "bin")
    const log = join(installation.home, "hook-failures.log")
    const cache = join(installation.home, "cache")
    const scripts = [
      [workerScriptIn(installation.home), workerScript(installation), 0o700],
      [join(bin, "hook"), hookScript(installation), 0o600]
    ] as const
    return HookPlane.of({
      workerCommand: shellWord(workerScriptIn(installation.home)),
      install: onFile(bin, () => {
        makePrivateFolder(cache)
        // The scripts may already name the copy that has replaced this one.
        if (!isInPlace(installation) && scripts.every(([path]) => fs.existsSync(path))) return false
        return scripts.filter(([path, text, mode]) => writeIfChanged(path, text, mode)).length > 0
      }),
      isCurrent: onFile(bin, () => scripts.every(([path, text]) => readText(path) === text)),
      uninstall: onFile(bin, () => {
        const cached = listFolder(cache)
          .filter((name) => codeCacheName.test(name))
          .map((name) => join(cache, name))
        for (const path of [...scripts.map(([script]) => script), ...cached, log]) fs.rmSync(path, { force: true })
        for (const folder of [scriptsFolder, skillsFolder])
          fs.rmSync(folder(installation.home), { recursive: true, force: true })
        for (const folder of [bin, cache]) removeEmptyFolders(folder, installation.home)
      }),
      declare: (by, declaration) =>
        onFile(by.worktree, () => {
          if (folders(by).some((folder) => leave(folder, fileName(by.agent.nativeId), declaration))) return

          throw new Error(
            `it is read-only, so end your turn with ${isReviewers(by.worktree) ? '"spex session verdict"' : "a message"} instead`
          )
        }),
      declaration: (by) =>
        Effect.sync(
          () =>
            filesOf(by).flatMap((file) => Either.getOrNull(decode(readUntrusted(file, maxBytes) ?? "")) ?? [])[0] ??
            null
        ),
      leaveVerdict: (worktree, verdict) =>
        onFile(worktree, () => {
          if (!isReviewers(worktree)) return false
          writeAtomic(verdictFile(worktree), JSON.stringify({ version: 1, verdict }))
          return true
        }),

      verdict: (worktree) =>
        Effect.sync(
          () => Either.getOrNull(decodeVerdict(readUntrusted(verdictFile(worktree), maxBytes) ?? ""))?.verdict ?? null
        ),

      retract: (by) =>
        onFile(by.worktree, () => {
          for (const file of filesOf(by)) unless(["ENOENT", "EISDIR", "EPERM"], () => fs.unlinkSync(file))
        }),
      logFailure: (line) =>
        onFile(log, () => {
          // A reader that polls can meet one failure for hours, so only the later half of a full log is kept.
          if ((ifPresent(() => fs.statSync(log).size) ?? 0) > logBytes)
            writeAtomic(log, readText(log)?.slice(logBytes / 2) ?? "")
          fs.appendFileSync(log, `${line.replaceAll("\n", " ")}\n`)
          // There is nowhere left to report a failure of the log itself.
        }).pipe(Effect.orElseSucceed(() => undefined)),
      failures: onFile(log, () => (readText(log) ?? "").split("\n").filter(Boolean)),
      clearFailures: onFile(log, () => void ifPresent(() => fs.truncateSync(log)))
    })
  })
)
