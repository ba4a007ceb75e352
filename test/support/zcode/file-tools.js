import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, resolve } from "node:path"
import * as is from "./shape.js"

const changesFiles = { writes: true, risk: { riskLevel: "medium", sideEffectScope: "workspace" } }

function overwrite(session, filePath, change) {
  const existed = existsSync(filePath)
  if (existed && !session.seen.has(filePath)) throw new Error(`Read ${filePath} before changing it.`)
  const content = change(existed ? readFileSync(filePath, "utf8") : undefined)
  mkdirSync(dirname(filePath), { recursive: true })
  writeFileSync(filePath, content)
  session.seen.add(filePath)
  return { content: `Wrote ${filePath}`, response: { type: existed ? "update" : "create", filePath } }
}

export const read = {
  name: "Read",
  risk: { riskLevel: "low", sideEffectScope: "none" },
  accepts: is.loose({ file_path: is.filled, offset: is.optional(Number.isInteger), limit: is.optional(is.positive) }),
  run(session, { file_path, offset = 1, limit = 2000 }) {
    const filePath = resolve(session.cwd, file_path)
    const lines = readFileSync(filePath, "utf8").split("\n")
    session.seen.add(filePath)
    const first = Math.max(offset - 1, 0)
    const numbered = lines.map((line, index) => `${index + 1}\t${line}`)
    const content = numbered.slice(first, first + limit).join("\n")
    return { content, response: { type: "text", filePath, content } }
  }
}

export const write = {
  name: "Write",
  ...changesFiles,
  accepts: is.loose({ file_path: is.filled, content: is.string }),
  run: (session, { file_path, content }) => overwrite(session, resolve(session.cwd, file_path), () => content)
}

export const edit = {
  name: "Edit",
  ...changesFiles,
  accepts: is.loose({
    file_path: is.filled,
    old_string: is.string,
    new_string: is.string,
    replace_all: is.optional(is.boolean)
  }),
  run: (session, { file_path, old_string, new_string, replace_all }) =>
    overwrite(session, resolve(session.cwd, file_path), (before) => {
      if (old_string === "" && !before) return new_string
      const pieces = before?.split(old_string) ?? []
      if (old_string === "" || pieces.length < 2) throw new Error(`old_string is not in ${file_path}`)
      if (pieces.length > 2 && !replace_all) throw new Error(`old_string is in ${file_path} more than once`)
      return pieces.join(new_string)
    })
}
