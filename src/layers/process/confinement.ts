import * as fs from "node:fs"
import { basename } from "node:path"
import { Effect } from "effect"
import { codeOf } from "../node/disk.ts"

/** Whether the system refuses all writing there, as a sandbox does. A folder's own permissions are another matter. */
export const isReadOnly = (folder: string) =>
  Effect.try({ try: () => fs.accessSync(folder, fs.constants.W_OK), catch: codeOf }).pipe(
    Effect.match({ onSuccess: () => false, onFailure: (code) => code === "EROFS" || code === "EPERM" })
  )

/** The program of process 1. Null where there is no `/proc` to read it from. */
export const firstProgram = Effect.try(() =>
  basename(fs.readFileSync("/proc/1/cmdline", "utf8").split("\0")[0] ?? "")
).pipe(Effect.orElseSucceed(() => null))
