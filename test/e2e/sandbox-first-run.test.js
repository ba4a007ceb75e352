// What a new user meets first: init's proposal, spex check, doctor, and machines on which the sandbox doesn't work.

import { chmodSync, existsSync } from "node:fs"
import { describe, expect, it, onTestFinished } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { addFile, expectReady, openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll, configure, read } from "../support/landing.js"
import { describeWith } from "../support/needs.js"
import { done } from "../support/project.js"
import { startServer } from "../support/registry.js"

const open = async (options) => {
  const project = await openGitProject(options)
  onTestFinished(project.close)
  return project
}

const program = (project, path, script) => {
  project.write(path, `#!/bin/sh\n${script}\n`)
  chmodSync(path, 0o755)
}

/** Root may write any folder, so it runs spex as another user, who has none of its powers. */
const asUser = process.getuid() === 0 ? ["unshare", "--user", "--map-user=1000", "--map-group=1000"] : []

it("leads from init to a check that passes, and names each line to add on the way", async () => {
  const [project, server] = [await open({ init: false }), await startServer()]
  onTestFinished(server.close)
  server.pages["/data"] = "fetched"
  const host = `127.0.0.1:${server.port}`
  const test = `const { HTTP_PROXY, API_TOKEN } = process.env
    if (!API_TOKEN) throw new Error("API_TOKEN is not set")
    const request = require("http").get(HTTP_PROXY, { path: "${server.url}/data" }, ({ statusCode }) => process.exit(statusCode === 200 ? 0 : 1))`
  project.write(`${project.repo}/test.js`, test)
  project.write(`${project.repo}/package.json`, '{"scripts": {"test": "node test.js"}}')
  project.env.API_TOKEN = "dummy"

  const { stdout } = await project.spex(["init"])
  const proposal = '"setup": "npm install --no-package-lock", "check": "npm test"'
  expect(stdout).toMatch(/^Sessions can reach [\w.-]+/m)
  expect(stdout).toContain(`\n  ${proposal}\n`)
  expect((await project.fails(["check"])).message).toContain(proposal)
  project.write(`${project.repo}/spex.json`, '{"check": "npm test"}')
  await project.sh(commitAll)
  const finding = async () => (await project.json(["doctor"])).findings.find(({ check }) => check === "check")
  expect(await finding()).toMatchObject({ level: "warning", detail: expect.stringContaining("never run") })

  expect(await project.fails(["check"])).toMatchObject({
    tag: "BaseCheckFailed",
    exitCode: 1,
    message: expect.stringContaining('add "expose": ["API_TOKEN"] to spex.local.json')
  })
  configure(project, { expose: ["API_TOKEN"] })
  expect((await project.fails(["check"])).message).toContain(`add "hosts": ["${host}"] to spex.local.json`)
  expect(await finding()).toMatchObject({ level: "warning", detail: expect.stringContaining("failed on the base") })
  configure(project, { expose: ["API_TOKEN"], hosts: [host], registries: false })
  expect(await project.json(["check"])).toMatchObject({ base: "main", check: "npm test", hosts: [host] })
  expect([server.requests, (await finding()).level]).toEqual([["/data"], "ok"])

  project.write(`${project.repo}/spex.json`, '{"hosts": ["example.test"]}')
  expect((await project.fails(["check"])).message).toContain('"hosts" may be set only in spex.local.json')
})

it("goes through the user's own proxy to a listed host", async () => {
  const [project, proxy] = [await open(), await startServer()]
  onTestFinished(proxy.close)
  proxy.pages["http://listed.test/a"] = "through"
  const get = (url) =>
    `node -e 'http.get(process.env.HTTP_PROXY, { path: "${url}" }, (reply) => reply.pipe(process.stdout))'`
  configure(project, { hosts: ["listed.test"], check: `${get("http://listed.test/a")}; ${get("http://other.test/b")}` })
  const { stderr } = await project.spex(["check"], { env: { HTTP_PROXY: proxy.url } })
  expect([stderr, proxy.requests]).toEqual([
    expect.stringMatching(/^throughspex's sandbox refused other.test:80/),
    ["http://listed.test/a"]
  ])
})

describeWith(["bwrap"], "a tool that keeps its state in the home folder", () => {
  it.each([
    ["with layers", "", "echo more >> ~/.tool/state; grep -q more ~/.tool/state"],
    [
      "with a bubblewrap that has none",
      'case "$*" in *--overlay*) exit 1 ;; esac',
      "! (: >> ~/.tool/state) 2>/dev/null"
    ]
  ])("works in setup and check %s, and leaves the real one alone", async (_, refusal, changesOld) => {
    const project = await open()
    program(project, `${project.root}/bin/bwrap`, `${refusal}\nexec ${findOnPath("bwrap")} "$@"`)
    project.env.PATH = `${project.root}/bin:${project.env.PATH}`
    project.write(`${project.home}/.tool/state`, "mine\n")
    project.write(`${project.home}/.ssh/key`, "dummy")
    const setup = "test -e ~/.new/toolchain || { mkdir ~/.new && echo installed | tee ~/.new/toolchain; }"
    configure(project, {
      setup,
      check: `set -e; grep -q mine ~/.tool/state; ${changesOld}; test -e ~/.new/toolchain; test ! -e ~/.ssh/key`
    })
    const [first, second] = [await project.spex(["check"]), await project.spex(["check"])]
    expect([first, second]).toMatchObject([
      { exitCode: 0, stderr: "installed\n" },
      { exitCode: 0, stderr: "" }
    ])
    expect([read(`${project.home}/.tool/state`), existsSync(`${project.home}/.new`)]).toEqual(["mine\n", false])
  })
})

describe.skipIf(process.platform !== "linux")("a bubblewrap that doesn't confine", () => {
  it.each([
    [
      "runs the command as it is",
      'while [ "$1" != /bin/sh ]; do shift; done; exec "$@"',
      /a command inside it wrote a file outside/
    ],
    [
      "is stopped by AppArmor",
      "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1",
      /AppArmor keeps .*bwrap-userns-restrict/
    ]
  ])("is never used if it %s", async (_, script, reason) => {
    const project = await open()
    const bin = `${project.root}/bin`
    program(project, `${bin}/bwrap`, script)
    await project.sh(`ln -s ${["git", "rm"].map(findOnPath).join(" ")} ${bin}`)
    configure(project, { check: `: > ${project.root}/ran` })
    const { tag, message } = await project.fails(["check"], { env: { PATH: bin } })
    expect([tag, message, existsSync(`${project.root}/ran`)]).toEqual([
      "NoCheckSandbox",
      expect.stringMatching(reason),
      false
    ])
  })
})

describeWith(asUser.slice(0, 1), "a user who isn't root", () => {
  const spexOf =
    (project) =>
    async (...args) => {
      const { exitCode, stdout, stderr } = await project.exec([
        ...asUser,
        process.execPath,
        project.entry,
        "--json",
        ...args
      ])
      expect(exitCode, stdout + stderr).toBe(0)
      return { ...JSON.parse(stdout), stderr }
    }

  it("closes, prunes and uninstalls whatever a worker left read-only, and loses none of it", async () => {
    const project = await open()
    const spex = spexOf(project)
    await project.sh(`echo 'out/' > .gitignore; ${commitAll}`)
    const lock = (folder) => `mkdir -p ${folder}/deep; echo kept > ${folder}/deep/file; chmod -R a-w ${folder}`
    const leave = ["out", "$GOMODCACHE", "$TMPDIR/a", "$(git rev-parse --git-common-dir)/tool"].map(lock).join("; ")
    configure(project, { check: leave })
    const landed = expectReady(await project.worker([`${addFile("a.txt")}; ${leave}`, proposeMerge]))
    const forced = await project.worker([`${leave}; ${lock("loose")}; chmod 0 loose`, done("Left."), "chmod a-w ."])
    await project.worker([leave, done("Left.")])

    const { closed } = await spex("session", "merge", landed.id, "--close")
    expect(read(`${closed.kept}/out/deep/file`)).toBe("kept\n")
    const { rescued } = await spex("session", "close", forced.id, "--force")
    expect(await project.sh(`git show ${rescued[0].ref}:loose/deep/file`)).toBe("kept")
    await spex("session", "prune", "--all", "--force")
    await project.json(["server", "stop"])
    await spex("uninstall")
    expect(await project.sh(`ls ${project.env.SPEX_HOME}; ls .git | grep spex || :`)).toBe("kept")
  })

  it("sets up beside a read-only config.toml of Codex's if the project is trusted, and otherwise is told why not", async () => {
    const project = await open({ init: false })
    const [folder, file] = [`${project.root}/dotfiles`, `${project.env.CODEX_HOME}/config.toml`]
    await project.sh(
      `mkdir ${folder}; mv ${file} ${folder}; ln -s ${folder}/config.toml ${file}; chmod -R a-w ${folder}`
    )
    onTestFinished(() => project.sh(`chmod -R u+w ${folder}`))
    const refused = await project.exec([...asUser, process.execPath, project.entry, "init"])
    expect(refused.stderr).toMatch(/config\.toml.*is read-only.*trust_level = "trusted"/)

    await project.sh(
      `chmod u+w ${file}; printf '[projects."%s"]\\ntrust_level = "trusted"\\n' "$PWD" >> ${file}; chmod a-w ${file}`
    )
    expect((await spexOf(project)("init")).stderr).toMatch(/is read-only.*Sessions are governed/)
    expectReady(await project.worker([addFile("a.txt"), proposeMerge]))
    expect((await spexOf(project)("doctor")).ok).toBe(true)
  })
})
