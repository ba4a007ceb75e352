/** Each job is a file in its project's state, so that its outcome outlasts the dashboard that started it. */
import * as fs from "node:fs"
import { join } from "node:path"
import { listFolder, makePrivateFolder, onStore, readText, writeAtomic } from "../node/disk.ts"

export const jobFiles = (stateDir: string) => {
  const folder = join(stateDir, "jobs")
  const record = (id: string) => join(folder, `${id}.json`)
  // A job's dismissal is a file of its own, so that only one process at a time ever writes the job's file.
  const dismissal = (id: string) => join(folder, `${id}.dismissed`)
  return {
    list: onStore(folder, () => {
      const names = new Set(listFolder(folder))
      return [...names]
        .flatMap((name) => /^([\w-]+)\.json$/.exec(name)?.[1] ?? [])
        .map((id) => ({ id, dismissed: names.has(`${id}.dismissed`) }))
    }),
    read: (id: string) => onStore(record(id), () => readText(record(id))),
    write: (id: string, text: string) =>
      onStore(record(id), () => {
        makePrivateFolder(folder)
        writeAtomic(record(id), text)
      }),
    dismiss: (id: string) => onStore(dismissal(id), () => fs.writeFileSync(dismissal(id), "")),
    remove: (id: string) =>
      onStore(record(id), () => {
        for (const file of [record(id), dismissal(id)]) fs.rmSync(file, { force: true })
      })
  }
}
