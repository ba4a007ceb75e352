import { Effect, Layer, Schedule, Stream } from "effect"
import { isSpecPath } from "../../domain/specs.ts"
import { version } from "../../domain/version.ts"
import { Files, Installation, Notifier, Panes, Project } from "../../services/index.ts"
import type { World } from "./world.ts"

export const fakeProject = {
  root: "/repo",
  commonDir: "/repo/.git",
  stateDir: "/state/projects/repo",
  cwd: "/repo",
  tree: "/repo",
  inSessionTree: false
}

export const ProjectFake = Layer.merge(
  Layer.succeed(Project, fakeProject),
  Layer.succeed(Installation, { home: "/state", userHome: "/home", node: "/bin/node", entry: "/bin/spex", version })
)

export const FilesFake = ({ files, fileWatchers }: World) =>
  Layer.succeed(Files, {
    read: (path) => Effect.sync(() => files.get(path) ?? null),
    write: (path, text) =>
      Effect.sync(() => {
        files.set(path, text)
        for (const tell of fileWatchers) tell(path)
      }),
    append: (path, text) => Effect.sync(() => void files.set(path, (files.get(path) ?? "") + text)),
    remove: (path) => Effect.sync(() => void files.delete(path)),
    makeFolder: () => Effect.void,
    exists: (path) => Effect.sync(() => [...files.keys()].some((one) => one === path || one.startsWith(`${path}/`))),
    realPath: Effect.succeed,
    list: (folder) =>
      Effect.sync(() => {
        const below = [...files.keys()].filter((path) => path.startsWith(`${folder}/`))
        return [...new Set(below.flatMap((path) => path.slice(folder.length + 1).split("/", 1)))]
      }),
    watch: (file, onChange) => {
      const watcher = (path: string) => path === file && onChange()
      return Effect.acquireRelease(
        Effect.sync(() => void fileWatchers.add(watcher)),
        () => Effect.sync(() => fileWatchers.delete(watcher))
      )
    },
    lines: (path, follow) =>
      Effect.sync(() => {
        let taken = 0
        const unread = Effect.sync(() => {
          const lines = (files.get(path) ?? "").split("\n").slice(taken, -1)
          taken += lines.length
          return lines
        })
        const reads = follow ? Stream.repeatEffectWithSchedule(unread, Schedule.spaced(200)) : Stream.fromEffect(unread)
        return Stream.flattenIterables(reads)
      }),
    findLastLine: (path, pattern) =>
      Effect.sync(
        () =>
          files
            .get(path)
            ?.split("\n")
            .slice(0, -1)
            .findLast((line) => pattern.test(line)) ?? null
      ),
    specs: (tree) =>
      Effect.sync(() =>
        [...files].flatMap(([file, text]) => {
          const path = file.slice(tree.length + 1)
          return file.startsWith(`${tree}/`) && isSpecPath(path) ? [{ path, text, problem: null }] : []
        })
      )
  })

export const NotifierFake = ({ notifications }: World) =>
  Layer.succeed(Notifier, {
    pin: () => Effect.void,
    notify: (session) => Effect.sync(() => void notifications.push(session))
  })

export const PanesFake = ({ panes, processes }: World) => {
  const close = (id: string) => {
    processes.table.delete(panes.get(id) ?? 0)
    panes.delete(id)
  }
  return Layer.succeed(Panes, {
    require: Effect.void,
    open: (id, [name = ""]) =>
      Effect.sync(() => {
        close(id)
        const identity = processes.start(name)
        panes.set(id, identity.pid)
        return identity
      }),
    close: (id) => Effect.sync(() => close(id)),
    attachCommand: (id) => ["tmux", "attach-session", "-t", id]
  })
}
