import { folderOf } from "../naming.ts"

/**
 * Which of the checkout's files a command may run, going by its text and the text of the scripts that it names. This
 * errs towards too many, since the cost is only that a person looks at a change.
 */

export interface Loaded {
  /** Paths from the root. A file need not exist yet: adding it could change what is loaded. */
  readonly files: ReadonlySet<string>
  /** Folders in which Python looks for any module before it looks in its own library. The root is "". */
  readonly pythonFolders: ReadonlySet<string>
}

export const wordsIn = (text: string) => text.split(/[\s"'`\\;|&()<>=,:[\]{}]+/).filter(Boolean)

/** Null for a path that leads out of the root. */
export const pathFromRoot = (path: string) => {
  const parts: Array<string> = []
  for (const part of path.split("/")) {
    if (part === "..") {
      if (parts.pop() === undefined) return null
    } else if (part !== "." && part !== "") parts.push(part)
  }
  return parts.join("/") || null
}

/** The files that these programs run without being told their names. */
const implied: ReadonlyArray<readonly [RegExp, ReadonlyArray<string>]> = [
  [
    /^(npm|npx|pnpm|pnpx|yarn|bun|bunx)$/,
    ["package.json", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "pnpm-workspace.yaml", "bunfig.toml"]
  ],
  [/^(uv|uvx|poetry|pdm)$/, ["pyproject.toml", "uv.toml", "uv.lock", "setup.py"]],
  [/^g?make$/, ["Makefile", "makefile", "GNUmakefile"]],
  [/^just$/, ["justfile", "Justfile"]],
  [/^(bundle|rake)$/, ["Gemfile", "Rakefile"]]
]

/** Whether a link could lead out of the tree, or into its git folder. After a name, `..` may undo another link. */
export const leadsOut = (path: string, target: string) => {
  const folders = `${folderOf(path)}/${target}/inside`
  return (
    target.startsWith("/") ||
    target
      .replace(/^(\.\.?\/+)*(\.\.$)?/, "")
      .split("/")
      .includes("..") ||
    /^(\.git\/|$)/i.test(pathFromRoot(folders) ?? "")
  )
}

const moduleEndings = ["", ".js", ".cjs", ".mjs", ".ts", ".rb", "/index.js", "/package.json"]

/** What a text may load. `from` is the script that it is the text of, or null for a command, which runs in the root. */
export const namedBy = (text: string, from: string | null, root: string) => {
  const words = [...new Set(wordsIn(text))]
  const programs = words.map((word) => word.slice(word.lastIndexOf("/") + 1))
  const here = from === null ? "" : folderOf(from)
  const paths = words.flatMap((word) => {
    // A variable or a command may stand for the root, or for the script's own folder.
    const path = (root === "" ? word : word.replace(`${root}/`, "./")).replace(/^\$\w+\//, "./")
    const endings = /^\.\.?\//.test(path) ? moduleEndings : /[./]/.test(path) || from === null ? [""] : []
    return endings.flatMap((ending) => [path + ending, `${here}/${path}${ending}`])
  })
  const isPython = from?.endsWith(".py") || /^#!.*python/.test(text)
  const imports = isPython
    ? [...text.matchAll(/^\s*(?:from|import)\s+\.*([\w.]+)/gm)].map(([, name = ""]) => name.replaceAll(".", "/"))
    : []
  // With no script to run, Python looks in the folder that it runs in.
  const runsPythonHere = /\bpython[\d.]*["']?(\s+-[A-Za-z]+)*(\s+-[A-Za-z]*[cm]\b|\s+-(\s|$)|\s*<)/m.test(text)
  const files = [
    ...paths,
    ...imports.flatMap((name) => [`${here}/${name}.py`, `${here}/${name}/__init__.py`]),
    ...implied.flatMap(([program, names]) => (programs.some((one) => program.test(one)) ? names : []))
  ]
  return {
    files: [...new Set(files.flatMap((path) => pathFromRoot(path) ?? []))],
    pythonFolders: [...(isPython ? [here] : []), ...(runsPythonHere ? [""] : [])]
  }
}

const pythonModule = /^[^/]+(\.(py|pyc|so)|\/__init__\.[^/]+)$|^__pycache__\//

export const mayBeLoaded = (path: string, { files, pythonFolders }: Loaded) =>
  files.has(path.toLowerCase()) ||
  // Node looks there for any package that a script names.
  (files.size > 0 && path.split("/").includes("node_modules")) ||
  [...pythonFolders].some(
    (folder) =>
      (folder === "" || path.startsWith(`${folder}/`)) &&
      pythonModule.test(path.slice(folder.length).replace(/^\//, ""))
  )
