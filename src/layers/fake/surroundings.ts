import { Effect, Layer } from "effect"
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

export const FilesFake = ({ files }: World) =>
  Layer.succeed(Files, {
    read: (path) => Effect.sync(() => files.get(path) ?? null),
    write: (path, text) => Effect.sync(() => void files.set(path, text)),
    remove: (path) => Effect.sync(() => void files.delete(path)),
    makeFolder: () => Effect.void,
    exists: (path) => Effect.sync(() => [...files.keys()].some((one) => one === path || one.startsWith(`${path}/`))),
    realPath: Effect.succeed,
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
