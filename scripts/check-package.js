// `npm run check:package [-- OTHER_NODE...]`: installs spex outside the checkout, from `npm pack` and from a git URL, and
// runs the main job with each. Then it compiles and runs the library's examples: one on the fakes, one on real Codex.
import assert from "node:assert/strict"
import { execFileSync } from "node:child_process"
import { cpSync, readFileSync, writeFileSync } from "node:fs"
import { dirname, resolve } from "node:path"
import { codex, install, pack, scratch } from "./lib/install.js"
import { openWorld } from "./lib/world.js"

const folder = scratch()
const run = (cwd, program, ...args) =>
  execFileSync(program, args, {
    cwd,
    encoding: "utf8",
    env: { PATH: `${dirname(codex)}:${process.env.PATH}`, HOME: folder },
    stdio: ["ignore", "pipe", "inherit"]
  })

const { devDependencies } = JSON.parse(readFileSync("package.json", "utf8"))
const user = `${folder}/it's a "path" é`
const binaries = {
  "npm pack": install(
    user,
    pack(folder),
    `effect@${devDependencies.effect}`,
    `@types/node@${devDependencies["@types/node"]}`
  ),
  "a git URL": install(`${folder}/from-git`, `git+file://${resolve(".")}`)
}

for (const [source, binary] of Object.entries(binaries)) {
  const notices = readFileSync(`${dirname(binary)}/THIRD-PARTY-NOTICES.txt`, "utf8")
  for (const name of ["effect", "preact"]) assert.match(notices, new RegExp(`^${name} \\d`, "m"))
  console.log(`ok: the bundled libraries' notices, installed from ${source}`)
}

cpSync("examples/library.ts", `${user}/library.ts`)
const [, manual] = /```ts\n(.*?)```/s.exec(readFileSync("docs/library.md", "utf8"))
writeFileSync(`${user}/manual.ts`, manual.replace('"/path/to/repository"', "process.cwd()"))
const strict = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"]
process.stdout.write(
  run(user, process.execPath, resolve("node_modules/typescript/bin/tsc"), ...strict, "library.ts", "manual.ts")
)

const runManual = async (node) => {
  const world = await openWorld(binaries["npm pack"])
  try {
    await world.sh("git add -A && git commit -qm 'Add spex'")
    world.model.on("Retry failed uploads", [
      { run: "echo three times > retry.txt && git add retry.txt && git commit -qm Retry" },
      { spex: "session done --propose merge --note done" }
    ])
    const { exitCode, stderr } = await world.exec([node, `${user}/manual.js`])
    assert.equal(exitCode, 0, stderr)
    assert.equal(await world.sh("git show main:retry.txt"), "three times")
    assert.deepEqual(await world.json("session", "ls"), [])
  } finally {
    await world.close()
  }
}

const nodes = [process.execPath, ...process.argv.slice(2)]
const versionOf = (node) => run(folder, node, "--version").trim()

for (const [index, [source, binary]] of Object.entries(binaries).entries()) {
  const node = nodes[index % nodes.length]
  const { steps } = JSON.parse(run(folder, node, binary, "demo", "--json"))
  for (const command of ["init", "session new", "session wait", "session send", "session merge"]) {
    assert(
      steps.some((step) => step.command.startsWith(`spex ${command}`) && step.exitCode === 0),
      `the demo ran no ${command}`
    )
  }
  console.log(`ok: the main job, installed from ${source}, on Node ${versionOf(node)}`)
}

for (const node of nodes) {
  assert.equal(
    run(user, node, "library.js"),
    "asking: How many times?\nSocketRefused\nawaiting, offline: It retries three times.\n"
  )
  await runManual(node)
  console.log(`ok: the library's examples, on Node ${versionOf(node)}`)
}
