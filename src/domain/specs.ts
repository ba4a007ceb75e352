import { folderOf } from "./naming.ts"

export const specFolder = ".spec"

/** A `spec.md` as it was found. Its path is relative to the tree. */
export interface SpecFile {
  readonly path: string
  /** Empty if there is a problem. */
  readonly text: string
  /** Why it could not be read. */
  readonly problem: string | null
}

export interface SpecProblem {
  readonly line: number | null
  readonly message: string
}

export interface Frontmatter {
  readonly title: string | null
  readonly code: ReadonlyArray<{ readonly pattern: string; readonly line: number }>
  readonly related: ReadonlyArray<string>
  readonly problems: ReadonlyArray<SpecProblem>
}

export interface Spec extends Frontmatter {
  readonly id: string
  readonly path: string
  readonly text: string
}

export const isSpecPath = (path: string) => /^\.spec\/.+\/[Ss][Pp][Ee][Cc]\.[Mm][Dd]$/s.test(path)

/** macOS may store a folder's name decomposed, where a keyboard types it composed. */
export const nodeIdOf = (path: string) => (path.split("/").at(-2) ?? "").normalize()

/** Depth first, so that a node comes just before those inside it. */
export const inTreeOrder = <A extends { readonly path: string }>(items: ReadonlyArray<A>) =>
  items
    .map((item) => ({ item, key: folderOf(item.path).replaceAll("/", "\0") }))
    .sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0))
    .map(({ item }) => item)

export type Edited = "added" | "changed" | "removed"

export interface OverlayEntry {
  readonly node: string
  readonly path: string
  readonly change: Edited
}

/** What became of each node, given the specs that were touched. A node that moved has changed. */
export const overlayOf = (
  touched: ReadonlyArray<{ readonly path: string; readonly before: boolean; readonly after: boolean }>
): ReadonlyArray<OverlayEntry> => {
  const nodes = new Map<string, OverlayEntry>()
  for (const { path, before, after } of touched.filter((one) => one.before || one.after)) {
    const node = nodeIdOf(path)
    const other = nodes.get(node)
    const change = other !== undefined || (before && after) ? "changed" : after ? "added" : "removed"
    nodes.set(node, { node, path: after ? path : (other?.path ?? path), change })
  }
  return inTreeOrder([...nodes.values()])
}

const editDistance = (a: string, b: string) => {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j)
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1]
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)))
    }
    row = next
  }
  return row[b.length] ?? 0
}

export const nearNames = (name: string, ids: ReadonlyArray<string>) => {
  const typed = name.toLowerCase()
  return [...new Set(ids)]
    .map((id) => ({ id, lower: id.toLowerCase(), distance: editDistance(typed, id.toLowerCase()) }))
    .filter(({ lower, distance }) => distance <= Math.max(2, typed.length / 3) || lower.includes(typed))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, 3)
    .map(({ id }) => id)
}
