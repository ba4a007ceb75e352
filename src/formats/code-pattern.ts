/** The entries of a spec's `code`: files, folders and globs, from the repository's root. */
import { Effect } from "effect"

export const normalisePattern = (written: string) =>
  written
    .normalize()
    .trim()
    .replace(/#[^/]*$/, "")
    .split("/")
    .filter((part) => part !== "" && part !== ".")
    .join("/") || (written.trim().startsWith("#") ? "" : "**")

const occurrences = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0

/** A glob becomes a backtracking expression, whose cost multiplies with each place where it has a choice. */
export const whyUnusable = (pattern: string) => {
  if (pattern === "") return "names no file"
  if (pattern.length > 500) return "is over the limit of 500 characters"
  if (pattern.split("/").includes("..")) return "leads out of its folder; write it from the repository's root"
  if (pattern.startsWith("!")) return "is an exclusion, which spex does not support"
  const choices = occurrences(pattern, /\*(?=[^*/]+\*)/g) * 2 + occurrences(pattern, /\*\*|\{/g)
  return choices > 6 || occurrences(pattern, /,/g) > 30 ? "has too many wildcards" : null
}

/** What every path that a pattern matches starts with. */
export const fixedStart = (pattern: string) => pattern.replace(/\/?[*?[{\\].*/s, "")

/** A pattern that names a folder governs everything in it. A glob is compiled only once a path starts as it does. */
export const loadMatcher = Effect.map(
  Effect.promise(() => import("picomatch")),
  ({ default: picomatch }) =>
    (pattern: string) => {
      const start = fixedStart(pattern)
      // Round brackets and the like are common in folder names, and would otherwise reach the expression as its own syntax.
      const glob = pattern.replace(/\\.|[()|+]/gs, (found) => (found.length === 1 ? `\\${found}` : found))
      let matches: ((path: string) => boolean) | undefined
      return (path: string) => {
        if (!path.startsWith(start)) return false
        if (path === pattern || path.startsWith(`${pattern}/`)) return true
        if (start === pattern) return false
        matches ??= picomatch(glob, { dot: true, noextglob: true, nonegate: true })
        for (let end = path.length; end >= start.length && end > 0; end = path.lastIndexOf("/", end - 1)) {
          if (matches(path.slice(0, end))) return true
        }
        return false
      }
    }
)
