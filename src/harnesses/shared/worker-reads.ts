import { Effect } from "effect"
import { projectFile } from "../../domain/state-paths.ts"
import { Installation, Project } from "../../services/index.ts"

const folderAbove = (path: string) => path.slice(0, path.lastIndexOf("/"))

/** What a worker has to read in order to commit and declare: git's settings, spex, its Node, and the project's name. */
export const workerReads = Effect.map(
  Effect.all([Installation, Project]),
  ([{ home, userHome, node, entry }, { stateDir }]) => [
    `${userHome}/.gitconfig`,
    `${userHome}/.config/git`,
    `${home}/bin`,
    folderAbove(entry),
    // Node may have libraries beside its `bin` folder, but a Node in `~/bin` must not open up the whole home.
    node,
    `${folderAbove(folderAbove(node))}/lib`,
    projectFile(stateDir)
  ]
)
