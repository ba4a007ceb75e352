import { once } from "node:events"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { createServer } from "node:http"
import { createServer as createSocketServer } from "node:net"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { addFile, expectReady, openGitProject, proposeMerge } from "../support/git-project.js"
import { begin, commitAll, configure, expectTidy } from "../support/landing.js"
import { withBubblewrapAfter, withSocketThatGoes } from "../support/socket-that-goes.js"

describe("the sandbox of a check", () => {
  let project
  /** Stands for the network: a package registry on this machine's own loopback, which is not the check's. */
  let registry
  let jobs = 0
  const ready = async (script = addFile(`${++jobs}.txt`)) => expectReady(await project.worker([script, proposeMerge]))

  beforeAll(async () => {
    project = await openGitProject()
    project.write(`${project.root}/dep/package.json`, '{"name": "dep", "version": "1.0.0"}')
    project.write(`${project.root}/dep/index.js`, "module.exports = 42")
    await project.sh("npm pack --silent ./dep", project.root)
    registry = createServer((_, response) => response.end(readFileSync(`${project.root}/dep-1.0.0.tgz`)))
    await once(registry.listen(0, "127.0.0.1"), "listening")
    const dependencies = { dep: `http://127.0.0.1:${registry.address().port}/dep.tgz` }
    project.write(
      `${project.repo}/package.json`,
      JSON.stringify({ dependencies, scripts: { test: "node --test test.js" } })
    )
    project.write(`${project.repo}/.npmrc`, "audit=false\nfund=false\nupdate-notifier=false\nfetch-retries=0\n")
    await project.sh(
      `printf 'node_modules/\\n.venv/\\n' > .gitignore; npm install --silent --package-lock-only; rm -r ~/.npm; ${commitAll}`
    )
  })
  afterAll(async () => {
    registry.close()
    await project.close()
  })

  it("runs npm ci and npm test, with a server on loopback, git, a temp folder and a cache that lasts", async () => {
    project.write(
      `${project.root}/test.js`,
      `require("node:test")("serves", async () => {
        const server = require("node:http").createServer((_, reply) => reply.end(String(require("dep"))))
        await new Promise((listening) => server.listen(0, "127.0.0.1", listening))
        require("node:assert").equal(await (await fetch("http://127.0.0.1:" + server.address().port)).text(), "42")
        server.close()
        require("node:child_process").execSync("mktemp && git stash list && git describe --always && git status")
      })`
    )
    const session = await ready(`cp ${project.root}/test.js .; ${commitAll}`)
    const [cached, second] = [await ready(), await ready()]
    const hosts = [`127.0.0.1:${registry.address().port}`]
    configure(project, { setup: "npm ci", check: "npm test", hosts })
    const { stdout, stderr } = await project.spex(["session", "merge", session.id, "--json"])
    expect([JSON.parse(stdout), stderr]).toMatchObject([{ checked: true }, expect.stringContaining("pass 1")])
    expect(existsSync(`${project.home}/.npm`)).toBe(false)

    configure(project, { check: "npm ci && npm test", hosts })
    expect((await project.session("merge", cached)).checked).toBe(true)
    await project.sh(`rm -r ${project.stateDir()}/tools`)
    expect((await project.session("merge", second)).checked).toBe(true)
    await expectTidy(project)
  })

  it("writes nothing outside, reaches no server of the user's, and says how to allow more", async () => {
    const socket = createSocketServer().listen(`${project.home}/daemon.sock`)
    onTestFinished(() => socket.close())
    const connects = (target) => `node -e 'net.connect(${target}).on("connect", () => process.exit(0))' 2>/dev/null`
    const attempts = {
      tree: "touch made",
      temp: "touch /tmp/spex-check-probe",
      checkout: `touch ${project.repo}/escaped`,
      refs: `git -C ${project.repo} branch escaped`,
      store: `touch ${project.env.SPEX_HOME}/escaped`,
      remount: "mount -o remount,rw /",
      socket: connects(`"${project.home}/daemon.sock"`),
      agent: connects(`"${await project.sh(`realpath ${project.stateDir()}/server/socket`)}"`),
      network: connects(`${registry.address().port}, "127.0.0.1"`)
    }
    const tries = Object.entries(attempts).map(([name, command]) => `(${command}) 2>/dev/null && printf ' %s' ${name}`)
    project.write(`${project.root}/try.sh`, `printf $1; ${tries.join("\n")}; echo`)
    configure(project, {})
    const session = await ready(`cp ${project.root}/try.sh .; ${commitAll}`)
    const check = `sh try.sh check:; touch ~/escaped; touch ${project.repo}/escaped`
    configure(project, { setup: "sh try.sh setup:", check })
    const { stderr } = await project.spex(["session", "merge", session.id])
    expect(stderr).toMatch(/^setup: tree temp\ncheck: tree temp\n[\s\S]*"checkSandbox": false to spex.local.json/m)
    expect([`${project.home}/escaped`, "/tmp/spex-check-probe"].filter(existsSync)).toEqual([])

    configure(project, { check: "touch ~/allowed", checkSandbox: false })
    await project.session("merge", session)
    expect(existsSync(`${project.home}/allowed`)).toBe(true)
  })

  it("starts again when a socket that it is to hide goes first, and runs the check once", async () => {
    const { env } = await withSocketThatGoes(project)
    configure(project, { check: "echo the check $((1 + 1))" })
    const { exitCode, stderr } = await project.spex(["check"], { env })
    expect(exitCode, stderr).toBe(0)
    expect(stderr.match(/^(bwrap: Can't create|the check 2)/gm)).toEqual(["bwrap: Can't create", "the check 2"])
  })

  it("starts again for `exec` too, with its input whole", async () => {
    configure(project, {})
    const [session, { env, hasGone }] = [await ready(), await withSocketThatGoes(project)]
    const command = ["session", "exec", session.id, "--", "sh", "-c", "cat; exit 3"]
    const { exitCode, stdout, stderr } = await project.spex(command, { env, input: "the input" })
    expect([exitCode, stdout, hasGone()], stderr).toEqual([3, "the input", true])
  })

  it("never runs a command again that has begun, even if it speaks as bubblewrap does", async () => {
    configure(project, {})
    const session = await ready()
    const script = `echo ran >> runs; for mark in /proc/*/fd/9; do true > $mark; done 2>/dev/null
      echo "bwrap: Can't create file /a.sock: Read-only file system" >&2; exit 1`
    const { exitCode } = await project.spex(["session", "exec", session.id, "--", "sh", "-c", script])
    expect([exitCode, readFileSync(`${session.worktree}/runs`, "utf8")]).toEqual([1, "ran\n"])
  })

  it("gives up, in bubblewrap's words, if it can never be made", async () => {
    const env = await withBubblewrapAfter(project, `case "$*" in */dev/spex*) set -- --bind /no/such /mnt "$@" ;; esac`)
    configure(project, { check: "true" })
    const { exitCode, stderr } = await project.spex(["check"], { env })
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/bwrap: .*\/no\/such/)])
  })

  it("ends with all that it started once spex is killed, even if bubblewrap misses that", async () => {
    const missing = 'for word; do shift; [ "$word" = --die-with-parent ] || set -- "$@" "$word"; done'
    configure(project, { check: "sleep 612 & sleep 3; sleep 613" })
    const check = begin(project, ["check"], await withBubblewrapAfter(project, missing))
    const running = (pattern) => project.processes().filter(({ command }) => pattern.test(command))
    await expect.poll(() => running(/^sleep 613/)).toHaveLength(1)
    check.child.kill("SIGKILL")
    await expect.poll(() => running(/sleep 61[23]|bridge\.cjs/)).toEqual([])
  })

  it("uses Codex's own bubblewrap where the machine has none, and refuses with neither", async () => {
    configure(project, {})
    const [session, other] = [await ready(), await ready()]
    configure(project, { check: `! touch ${project.repo}/escaped` })
    const bin = `${project.root}/bin`
    const programs = ["git", "rm", "cp", "touch", "true"].map(findOnPath).join(" ")
    await project.sh(`mkdir ${bin}; ln -s ${programs} $(command -v codex) ${bin}`)
    const withoutBubblewrap = { env: { PATH: bin } }
    expect((await project.json(["session", "merge", session.id], withoutBubblewrap)).checked).toBe(true)

    const before = await project.sh(`rm ${bin}/codex; git rev-parse main`)
    expect(await project.fails(["session", "merge", other.id], withoutBubblewrap)).toMatchObject({
      tag: "NoCheckSandbox",
      message: expect.stringMatching(/Install bubblewrap.*"checkSandbox": false/)
    })
    expect(await project.sh("git rev-parse main")).toBe(before)
  })

  it("gets no copy of an environment that would run the main checkout's code", async () => {
    project.write(`${project.repo}/.venv/lib/python3.12/site-packages/__editable__.app.pth`, `${project.repo}/src\n`)
    project.write(`${project.repo}/.venv/bin/python`, "")
    await project.sh(`mkdir src node_modules; ln -s $PWD/src node_modules/app; printf '.venv/\\nnode_modules/\\n' > .worktreeinclude
      ${addFile("src/app.txt", "works")}; ${commitAll}`)
    configure(project, {})
    const session = await ready(addFile("src/app.txt", "broken"))
    expect(readdirSync(session.worktree)).not.toContain(".venv")
    configure(project, { check: "grep works node_modules/app/app.txt" })
    const { stderr, exitCode } = await project.spex(["session", "merge", session.id])
    expect([exitCode, stderr]).toEqual([
      1,
      expect.stringMatching(/Not copied: .venv has an editable install[\s\S]*Nothing landed/)
    ])
  })
})
