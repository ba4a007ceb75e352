/**
 * The binary caches its compiled code in each store. Each test has a new store, so without sharing, most commands would
 * compile it all again. `setup` is Vitest's global set-up.
 */
import { copyFileSync, existsSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"

export const setup = () => {
  process.env.SPEX_TEST_CODE_CACHE = mkdtempSync("/var/tmp/spex-")
  return () => rmSync(process.env.SPEX_TEST_CODE_CACHE, { recursive: true })
}

const isDraft = (name) => /\.\d+$/.test(name)

const missingFrom = (to, from) =>
  [from, to].every(existsSync) ? readdirSync(from).filter((name) => !isDraft(name) && !existsSync(join(to, name))) : []

export const borrowCodeCache = (store) => {
  const [shared, own] = [process.env.SPEX_TEST_CODE_CACHE, join(store, "cache")]
  for (const name of missingFrom(own, shared)) symlinkSync(join(shared, name), join(own, name))
}

export const shareCodeCache = (store) => {
  const [shared, own] = [process.env.SPEX_TEST_CODE_CACHE, join(store, "cache")]
  for (const name of missingFrom(shared, own)) {
    const draft = join(shared, `${name}.${process.pid}`)
    copyFileSync(join(own, name), draft)
    renameSync(draft, join(shared, name))
  }
}
