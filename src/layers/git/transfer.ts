/** Bringing a worker's objects into a repository of the user's. Each is hashed again on the way. */
import * as fs from "node:fs"
import { basename, dirname, join } from "node:path"
import { Effect } from "effect"
import { nonce, onFile, readText, unless, withOpen } from "../node/disk.ts"
import { walk } from "../node/tree.ts"
import { git } from "./command.ts"
import { type Repository, scratchFolder } from "./repository.ts"

/** A forged commit graph or bitmap would let git skip reading the objects themselves. */
const sourceConfig = (sha256: boolean) =>
  `[core]\nrepositoryformatversion = ${sha256 ? 1 : 0}\nbare = true\ncommitGraph = false\nmultiPackIndex = false\n` +
  `[pack]\nuseBitmaps = false\n${sha256 ? "[extensions]\nobjectFormat = sha256\n" : ""}`

/**
 * Fetches commits out of a worker's object folders. The fetch is served from a throwaway repository that only borrows
 * them, so none of the worker's settings or refs is read.
 */
export const fetchCommits = (
  repository: Repository,
  into: { readonly path: string; readonly gitDir: string },
  objects: ReadonlyArray<string>,
  commits: ReadonlyArray<string>
) =>
  Effect.gen(function* () {
    const source = yield* scratchFolder(repository)
    yield* onFile(source, () => {
      for (const name of ["refs", "objects/info"]) fs.mkdirSync(join(source, name), { recursive: true })
      const shallow = readText(join(into.gitDir, "shallow"))
      const files = {
        HEAD: "ref: refs/heads/none\n",
        config: sourceConfig(commits[0]?.length === 64),
        "objects/info/alternates": [join(into.gitDir, "objects"), ...objects].map((one) => `${one}\n`).join(""),
        ...(shallow !== null && { shallow })
      }
      for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(source, name), text)
    })
    const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"]
    yield* git(into.path, ["fetch", ...quietly, "--", source, ...commits], {
      env: { GIT_ALLOW_PROTOCOL: "file", GIT_NO_LAZY_FETCH: "1" },
      config: ["protocol.version=2", "fetch.writeCommitGraph=false"]
    })
  }).pipe(Effect.scoped)

export const userRepository = ({ root, commonDir }: Repository) => ({ path: root, gitDir: commonDir })

/** Copies a file, and gives the SHA-256 of the bytes copied. */
const copyHashing = (from: string, to: string) => {
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256")
  const chunk = Buffer.allocUnsafe(2 ** 20)
  withOpen(from, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK, (source) =>
    withOpen(
      to,
      "wx",
      (target) => {
        for (let size = fs.readSync(source, chunk); size > 0; size = fs.readSync(source, chunk)) {
          hash.update(chunk.subarray(0, size))
          fs.writeFileSync(target, chunk.subarray(0, size))
        }
        fs.fsyncSync(target)
      },
      0o644
    )
  )
  return hash.digest("hex")
}

/**
 * Copies the Git LFS objects that a worker added in a git folder. An object whose hash doesn't match its name is left
 * behind.
 */
export const copyLfsObjects = (gitDir: string, storage: string) =>
  onFile(storage, () => {
    for (const { name, stats } of walk(gitDir, "lfs/objects")) {
      const id = basename(name)
      const target = join(storage, "objects", id.slice(0, 2), id.slice(2, 4), id)
      if (!stats.isFile() || !/^lfs\/objects\/\w\w\/\w\w\/[0-9a-f]{64}$/.test(name) || fs.existsSync(target)) continue
      const draft = join(storage, "tmp", `spex-${nonce()}`)
      fs.mkdirSync(dirname(draft), { recursive: true })
      try {
        if (unless(["ENOENT", "ELOOP", "EACCES"], () => copyHashing(join(gitDir, name), draft)) !== id) continue
        fs.mkdirSync(dirname(target), { recursive: true })
        fs.renameSync(draft, target)
      } finally {
        fs.rmSync(draft, { force: true })
      }
    }
  })
