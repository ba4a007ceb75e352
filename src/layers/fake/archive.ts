import { Effect, Layer } from "effect"
import { Archive } from "../../services/index.ts"
import type { World } from "./world.ts"

export const ArchiveFake = ({ archive, step }: World) =>
  Layer.succeed(Archive, {
    save: (archived, { timeline, history }) =>
      Effect.map(step("archive.save"), () => {
        const { id } = archived.session
        archive.set(id, { archived, timeline, history: history ?? archive.get(id)?.history ?? null })
      }),
    ids: Effect.sync(() => [...archive.keys()]),
    read: (id) => Effect.sync(() => archive.get(id)?.archived ?? null),
    timeline: (id) => Effect.sync(() => archive.get(id)?.timeline ?? []),
    history: (id) => Effect.sync(() => archive.get(id)?.history ?? []),
    size: (id) =>
      Effect.sync(() => ({ archive: JSON.stringify(archive.get(id) ?? "").length, kept: 0, isAllOutput: true })),
    remove: (id) => Effect.sync(() => void archive.delete(id))
  })
