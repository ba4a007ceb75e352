// One server on loopback that is a registry for npm, Cargo, Go and Python. Each has the packages "one", "two" and
// "three", which give their own names.
import { execFileSync } from "node:child_process"
import { createHash } from "node:crypto"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { dirname } from "node:path"

/** Git is the one archiver that every machine here has. */
const archive = (format, prefix, files) => {
  const folder = mkdtempSync("/var/tmp/spex-package-")
  const git = (...args) =>
    execFileSync("git", args, { cwd: folder, env: { PATH: process.env.PATH }, stdio: "pipe", maxBuffer: 2 ** 28 })
  try {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(`${folder}/${name}`), { recursive: true })
      writeFileSync(`${folder}/${name}`, text)
    }
    git("init")
    git("add", ".")
    return git("archive", `--format=${format}`, `--prefix=${prefix}`, String(git("write-tree")).trim())
  } finally {
    rmSync(folder, { recursive: true })
  }
}

const digest = (algorithm, bytes, encoding) => createHash(algorithm).update(bytes).digest(encoding)

export const npmPackage = (url, name, files = { "index.js": `module.exports = "${name}"` }) => {
  const manifest = { name, version: "1.0.0" }
  const bytes = archive("tgz", "package/", { "package.json": JSON.stringify(manifest), ...files })
  const path = `/npm/${name}/-/${name}-1.0.0.tgz`
  const dist = {
    tarball: url + path,
    shasum: digest("sha1", bytes, "hex"),
    integrity: `sha512-${digest("sha512", bytes, "base64")}`
  }
  const time = { "1.0.0": "2020-01-01T00:00:00.000Z" }
  const listing = { name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": { ...manifest, dist } }, time }
  return { [`/npm/${name}`]: JSON.stringify(listing), [path]: bytes }
}

const crate = (url, name) => {
  const bytes = archive("tgz", `${name}-1.0.0/`, {
    "Cargo.toml": `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`,
    "src/lib.rs": `pub const NAME: &str = "${name}";\n`
  })
  const folder = name.length === 3 ? `3/${name[0]}` : `${name.slice(0, 2)}/${name.slice(2, 4)}`
  const entry = { name, vers: "1.0.0", deps: [], cksum: digest("sha256", bytes, "hex"), features: {}, yanked: false }
  return {
    "/cargo/config.json": JSON.stringify({ dl: `${url}/cargo/files` }),
    [`/cargo/${folder}/${name}`]: JSON.stringify(entry),
    [`/cargo/files/${name}/1.0.0/download`]: bytes
  }
}

const goModule = (_, name) => {
  const [path, manifest] = [`example.test/${name}`, `module example.test/${name}\n\ngo 1.20\n`]
  const source = `package ${name}\n\nconst Name = "${name}"\n`
  return {
    [`/go/${path}/@v/list`]: "v1.0.0\n",
    [`/go/${path}/@v/v1.0.0.info`]: '{"Version":"v1.0.0"}',
    [`/go/${path}/@v/v1.0.0.mod`]: manifest,
    [`/go/${path}/@v/v1.0.0.zip`]: withoutFolders({
      [`${path}@v1.0.0/go.mod`]: manifest,
      [`${path}@v1.0.0/a.go`]: source
    })
  }
}

const wheel = (url, name) => {
  const [info, file] = [`${name}-1.0.0.dist-info`, `${name}-1.0.0-py3-none-any.whl`]
  const files = {
    [`${name}.py`]: `name = "${name}"\n`,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0.0\n`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
  }
  const record = [...Object.keys(files), `${info}/RECORD`].map((path) => `${path},,\n`).join("")
  const bytes = withoutFolders({ ...files, [`${info}/RECORD`]: record })
  return {
    [`/python/${name}/`]: `<a href="${url}/python/files/${file}#sha256=${digest("sha256", bytes, "hex")}" data-core-metadata="true">${file}</a>`,
    [`/python/files/${file}.metadata`]: files[`${info}/METADATA`],
    [`/python/files/${file}`]: bytes
  }
}

/** A zip file with no entries for folders, which Go refuses. Its files are stored as they are. */
function withoutFolders(files) {
  const words = (...numbers) => Buffer.from(new Uint16Array(numbers).buffer)
  const longs = (...numbers) => Buffer.from(new Uint32Array(numbers).buffer)
  const [entries, directory] = [[], []]
  for (const [name, text] of Object.entries(files)) {
    const crc = process.getBuiltinModule("node:zlib").crc32(text)
    const header = [words(20, 0, 0, 0, 33), longs(crc, text.length, text.length), words(name.length, 0)]
    const offset = Buffer.concat(entries).length
    directory.push(longs(0x02014b50), words(20), ...header, words(0, 0, 0), longs(0, offset), Buffer.from(name))
    entries.push(longs(0x04034b50), ...header, Buffer.from(name + text))
  }
  const [body, listing, count] = [Buffer.concat(entries), Buffer.concat(directory), Object.keys(files).length]
  return Buffer.concat([
    body,
    listing,
    longs(0x06054b50),
    words(0, 0, count, count),
    longs(listing.length, body.length),
    words(0)
  ])
}

/** A server on loopback that notes the path of each request, and answers with `pages` or a 404. */
export const startServer = async () => {
  const [pages, requests] = [{}, []]
  const server = createServer((request, response) => {
    requests.push(request.url)
    const page = pages[request.url]
    const type = /^[{]/.test(page) ? "application/json" : /^</.test(page) ? "text/html" : "application/octet-stream"
    // Registries say that a package's file never changes.
    const lasting = Buffer.isBuffer(page) ? { "cache-control": "public, max-age=31536000, immutable" } : {}
    response.writeHead(page === undefined ? 404 : 200, { "content-type": type, ...lasting }).end(page)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const { port } = server.address()
  const close = () => {
    server.close()
    server.closeAllConnections()
  }
  return { port, url: `http://127.0.0.1:${port}`, pages, requests, close }
}

export const startRegistry = async () => {
  const server = await startServer()
  for (const name of ["one", "two", "three"]) {
    for (const publish of [npmPackage, crate, goModule, wheel]) Object.assign(server.pages, publish(server.url, name))
  }
  /** The names of the packages whose files were fetched since the last call. */
  const downloads = () => [
    ...new Set(
      server.requests
        .splice(0)
        .flatMap((path) => /\b(one|two|three)\b.*(\.tgz|download|\.zip|\.whl)$/.exec(path)?.[1] ?? [])
    )
  ]
  return { ...server, downloads }
}
