import { Effect } from "effect"
import { projectFile } from "../../domain/state-paths.ts"
import { Installation, Project } from "../../services/index.ts"

const folderAbove = (path: string) => path.slice(0, path.lastIndexOf("/"))

/** What a worker has to be able to read in order to declare: spex, its Node, and the file that names the project. */
export const workerReads = Effect.map(Effect.all([Installation, Project]), ([{ home, node, entry }, { stateDir }]) => [
  `${home}/bin`,
  folderAbove(entry),
  // Node may have libraries beside its `bin` folder, but a Node in `~/bin` must not open up the whole home.
  node,
  `${folderAbove(folderAbove(node))}/lib`,
  projectFile(stateDir)
])
