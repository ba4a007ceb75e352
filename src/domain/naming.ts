export const shortId = (id: string) => id.slice(0, 6)

export const clip = (text: string, length: number) => {
  const characters = Array.from(text.slice(0, 2 * length + 2))
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text
}

/** A title from the first line of a prompt that has words on it. */
export const headline = (prompt: string) =>
  clip(
    (/\S.*/.exec(prompt)?.[0] ?? "")
      .replace(/^#+\s+/, "")
      .replace(/\s+/g, " ")
      .trim(),
    80
  )

/** The last part of a branch name: plain ASCII, so that it is valid in git and on every file system. */
export const slug = (title: string) =>
  title
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[^a-z0-9]+/g, " ")
    .trim()
    .slice(0, 40)
    .trim()
    .replaceAll(" ", "-") || "task"

/** The short id makes the name unique, and lets a branch be traced to its session. */
export const branchName = (prefix: string, id: string, title: string) => `${prefix}/${shortId(id)}/${slug(title)}`

/** The end of a command's output, short enough for a message. */
export const lastLines = (output: string) => output.trim().split("\n").slice(-5).join("\n").slice(-600)

export const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`

/** One word for a POSIX shell, whatever it holds. */
export const shellWord = (text: string) => (/^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`)

/** 64-bit FNV-1a. Loading node:crypto would add a good part to the time of every hook. */
export const fingerprint = (text: string) =>
  new TextEncoder()
    .encode(text)
    .reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n)
    .toString(36)

/** A length of time, in the largest unit that suits it. */
export const duration = (seconds: number) =>
  seconds < 90
    ? `${seconds} s`
    : seconds < 5400
      ? `${Math.round(seconds / 60)} min`
      : `${(seconds / 3600).toFixed(1)} h`

/** The first part of a relative path. */
export const topFolder = (path: string) => path.replace(/\/.*/, "")

/** For a path from the repository's root, which is "". */
export const folderOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf("/")))
