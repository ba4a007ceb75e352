/** The licences of the packages whose code is in the bundles. Minifying drops most of their own notices. */
import { readdirSync, readFileSync } from "node:fs"

const packageFolderOf = (input) => /^(.*node_modules\/(?:@[^/]+\/)?[^/]+)\//.exec(input)?.[1] ?? []

const noticeOf = (folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"))
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship with it.`)
  const texts = files.sort().map((file) => readFileSync(`${folder}/${file}`, "utf8").trim())
  return [`${"=".repeat(80)}\n${name} ${version}`, ...texts].join("\n\n")
}

/** `metafiles` are esbuild's. A package that was read, but left nothing in any output, is not listed. */
export const noticesFor = (metafiles) => {
  const bundled = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs).filter((input) => inputs[input].bytesInOutput > 0))
  const notices = [...new Set(bundled.flatMap(packageFolderOf))].map(noticeOf)
  const heading = "spex's program and its dashboard's page contain code from the packages below, under these terms."
  return `${[heading, ...new Set(notices.sort())].join("\n\n")}\n`
}
