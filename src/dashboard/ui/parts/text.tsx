import { cell } from "../state/cell.ts"

/** Controls and direction marks, which could make code read differently from how it runs. */
const unseen = /((?![\t\n])[\p{Cc}\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff])/u

/** Code, a command or a path, with every character that would be invisible spelt out. */
export const exactly = (text: string) =>
  unseen.test(text)
    ? text.split(unseen).map((part, index) => {
        if (index % 2 === 0) return part
        const name = part === "\r" ? "CR" : `U+${part.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`
        return (
          <span key={name} class="unseen">
            {name}
          </span>
        )
      })
    : text

/** What a program printed, without its terminal colours. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: an escape sequence starts with one
export const uncoloured = (text: string) => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]/g, "").replace(/\r\n?/g, "\n")

const now = cell(0)
setInterval(() => now.set(Date.now()), 10_000)

const units = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000]
] as const

/** With `lasting`, how long something has gone on. */
export const Age = ({ at, label = "", lasting = false }: { at: string; label?: string; lasting?: boolean }) => {
  now.use()
  const elapsed = Date.now() - Date.parse(at)
  const [unit, size] = units.find(([, ms]) => elapsed >= ms) ?? []
  return (
    <time dateTime={at} title={`${label} ${new Date(at).toLocaleString()}`.trim()}>
      {size === undefined
        ? lasting
          ? "for <1 min"
          : "just now"
        : `${lasting ? "for " : ""}${Math.floor(elapsed / size)} ${unit}${lasting ? "" : " ago"}`}
    </time>
  )
}

export const shortCommit = (commit: string) => commit.slice(0, 8)
