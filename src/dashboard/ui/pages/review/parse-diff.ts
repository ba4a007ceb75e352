/** Git's unified diff as files and lines, for a page to show. */

export interface Row {
  readonly kind: "added" | "removed" | "same" | "hunk" | "remark"
  /** Its line number on each side. */
  readonly before: number | null
  readonly after: number | null
  readonly text: string
}

export interface FileDiff {
  path: string
  /** The old path of a renamed or copied file. */
  from: string | null
  change: "added" | "removed" | "changed" | "renamed"
  /** What the lines can't show: a binary file, a link or a mode. */
  readonly remarks: Array<string>
  readonly rows: Array<Row>
}

const escapes: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" }

const unquote = (text: string) => {
  if (!text.startsWith('"')) return text
  const bytes = (octals: string) => Uint8Array.from(octals.split("\\").slice(1), (octal) => Number.parseInt(octal, 8))
  return text
    .slice(1, -1)
    .replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octals, letter) =>
      octals ? new TextDecoder().decode(bytes(octals)) : (escapes[letter] ?? letter)
    )
}

const modes: Record<string, string> = { 100755: "executable", 120000: "symbolic link", 160000: "submodule" }

const readHeader = (file: FileDiff, line: string) => {
  const [, key, value = ""] =
    /^(new file mode|deleted file mode|new mode|rename from|rename to|copy from|copy to|Binary files) (.*)/s.exec(
      line
    ) ?? []
  if (key === "new file mode") file.change = "added"
  if (key === "deleted file mode") file.change = "removed"
  if (key?.endsWith(" from"))
    Object.assign(file, { from: unquote(value), change: key === "copy from" ? "added" : "renamed" })
  if (key?.endsWith(" to")) file.path = unquote(value)
  if (key === "Binary files") file.remarks.push("binary")
  if (key === "new mode") file.remarks.push(`now ${modes[value] ?? "not executable"}`)
  else if (key?.endsWith(" mode") && modes[value]) file.remarks.push(modes[value])
}

const kinds: Record<string, Row["kind"]> = { "+": "added", "-": "removed", "\\": "remark" }

export const parseDiff = (text: string) => {
  const files: Array<FileDiff> = []
  let [before, after] = [0, 0]
  for (const line of text.replace(/\n$/, "").split("\n")) {
    const file = files.at(-1)
    const range = /^@@ -(\d+)\S* \+(\d+)/.exec(line)
    if (line.startsWith("diff --git ")) {
      // The two names are the same unless a rename line follows, so the middle divides them whatever they hold.
      const names = line.slice("diff --git ".length)
      const path = unquote(names.slice((names.length + 1) / 2)).slice("b/".length)
      files.push({ path, from: null, change: "changed", remarks: [], rows: [] })
    } else if (range) {
      before = Number(range[1])
      after = Number(range[2])
      file?.rows.push({ kind: "hunk", before: null, after: null, text: line })
    } else if (file?.rows.length === 0) readHeader(file, line)
    else {
      const kind = kinds[line.charAt(0)] ?? "same"
      file?.rows.push({
        kind,
        before: kind === "same" || kind === "removed" ? before++ : null,
        after: kind === "same" || kind === "added" ? after++ : null,
        text: line.slice(1)
      })
    }
  }
  return files
}
