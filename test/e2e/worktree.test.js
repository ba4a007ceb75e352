import { existsSync, readdirSync, readlinkSync, rmSync } from "node:fs"
import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest"
import { commitAll, configure, expectTidy, finishedWith, read } from "../support/landing.js"
import { done, openProject } from "../support/project.js"

describe("a worktree that is ready to work in", () => {
  let project
  const idle = (prompt) => project.start(prompt, [done("Idle.")], "--wait")
  const close = ({ id }, ...flags) => project.json(["session", "close", id, ...flags])
  const savedFile = ({ rescued }, nested, file) =>
    project.sh(`git show ${rescued.findLast((one) => one.nested === nested).ref}:${file}`)

  beforeAll(async () => {
    project = await openProject()
    const add = "git -c protocol.file.allow=always submodule"
    await project.sh(
      `for name in inner lib; do git init -q $name; (cd $name; echo $name > $name.txt; ${commitAll}); done
      cd lib; ${add} add -q ../inner inner; ${commitAll}; git tag v1 $(git commit-tree -m Aside HEAD^{tree})`,
      project.root
    )
    await project.sh(`${add} add -q --name library ../lib vendor/lib; ${add} update -q --init --recursive
      printf '*.env\\nbuilt/\\ncache/\\n' > .gitignore; ${commitAll}`)
  })
  beforeEach(() => configure(project, {}))
  afterAll(() => project.close())

  it("copies the ignored files that .worktreeinclude names, and runs setup before the prompt", async () => {
    const copied = ["ключ.env", "cache/深/é x.bin", ":odd.env", "line\nbreak.env"]
    for (const name of [...copied, "other.env", "untracked.txt"]) project.write(`${project.repo}/${name}`, name)
    await project.sh(`ln -s ключ.env link.env; touch "$(printf 'latin\\351.env')"`)
    project.write(
      `${project.repo}/.worktreeinclude`,
      "\ufeff*.env\r\n\r\n# Why\r\n!other.env\r\ncache/\r\nuntracked.txt\r\n"
    )
    configure(project, { setup: "mkdir built && cat ключ.env vendor/lib/inner/inner.txt | tee built/out" })
    project.model.on("Look around", [{ run: "cat built/out" }, done("Seen.")])

    const { stdout, stderr } = await project.spex(["session", "new", "Look around", "--wait", "--json"])
    const { worktree } = JSON.parse(stdout)
    expect(stderr).toBe("ключ.envinner\n")
    expect(project.heard("Look around").join("\n")).toContain("ключ.envinner")
    expect(copied.map((name) => read(`${worktree}/${name}`))).toEqual(copied)
    expect(readlinkSync(`${worktree}/link.env`)).toBe("ключ.env")
    expect(readdirSync(worktree, "latin1")).toContain("latiné.env")
    expect(["other.env", "untracked.txt"].filter((name) => existsSync(`${worktree}/${name}`))).toEqual([])
    expect(await project.sh("git status --porcelain", worktree)).toBe("")
    expect((await close(JSON.parse(stdout))).rescued).toEqual([])
    await project.sh("rm untracked.txt .worktreeinclude")
  })

  it("launches nothing when setup fails, and shows why", async () => {
    configure(project, { setup: "echo no such package >&2; exit 4" })
    expect(await project.fails(["session", "new", "Never sent"])).toMatchObject({
      tag: "SetupFailed",
      message: expect.stringContaining("exit code 4: no such package")
    })
    expect(project.heard("Never sent")).toEqual([])
    expect(await project.json(["session", "ls"])).toEqual([])
    expect(await project.sh(`git branch --list 'spex/*'; ls ${project.stateDir()}/worktrees`)).toBe("")
  })

  const inSubmodules = (text) =>
    `cd vendor/lib/inner && echo ${text} > inner.txt && ${commitAll} && cd .. && echo ${text} > lib.txt && ${commitAll} && cd ../..`

  it("lands commits that a sandboxed worker made in submodules, for the check, the user and the next session", async () => {
    const session = await finishedWith(project, inSubmodules("landed"))
    configure(project, { check: "grep landed vendor/lib/lib.txt && grep landed vendor/lib/inner/inner.txt" })
    expect(await project.json(["session", "merge", session.id, "--close"])).toMatchObject({ closed: { rescued: [] } })
    await project.sh("git submodule foreach -q --recursive git gc -q --prune=now")
    expect(await project.sh("git status --porcelain; cat vendor/lib/inner/inner.txt")).toBe("landed")
    await expectTidy(project)

    const next = await idle("After the landing")
    expect(read(`${next.worktree}/vendor/lib/inner/inner.txt`)).toBe("landed\n")
    expect(await project.sh("git remote get-url origin", `${next.worktree}/vendor/lib`)).toBe(`${project.root}/lib`)
  })

  it("protects submodule commits at close, also when the worktree was deleted by hand", async () => {
    for (const text of ["present", "deleted"]) {
      const session = await finishedWith(project, inSubmodules(text))
      if (text === "deleted") rmSync(session.worktree, { recursive: true })
      expect((await project.fails(["session", "close", session.id])).tag).toBe("UnlandedWork")
      const closed = await close(session, "--force")
      await project.sh("git gc -q --prune=now")
      expect(await savedFile(closed, "vendor/lib", "lib.txt")).toBe(text)
      expect(await savedFile(closed, "vendor/lib/inner", "inner.txt")).toBe(text)
      expect(await project.sh("git worktree list")).not.toContain(session.worktree)
    }
  })

  it("saves a submodule's side branch and stash although the tree is clean", async () => {
    const session = await idle("Side work")
    await project.sh(
      `git checkout -qb side; echo side > lib.txt; ${commitAll}; git checkout -q HEAD~
      for text in older newer; do echo $text > lib.txt; git stash -q; done`,
      `${session.worktree}/vendor/lib`
    )
    const { rescued } = await close(session)
    const saved = await Promise.all(rescued.map(({ ref }) => project.sh(`git show ${ref}:lib.txt`)))
    expect(saved.sort()).toEqual(["newer", "older", "side"])
  })

  it("refuses a dirty submodule or an untracked repository, saves them when forced, and runs none of their settings", async () => {
    const session = await idle("Leave a mess")
    const mark = `${project.root}/ran`
    const trap = `git config core.fsmonitor 'touch ${mark}'; git config filter.x.clean 'touch ${mark}'`
    await project.sh(
      `(cd vendor/lib; echo dirty > lib.txt; echo new > new.txt; echo '* filter=x' > .gitattributes; ${trap})
      git init -q clone; (cd clone; echo 1 > a; ${commitAll}; echo staged > c; git add c; echo 2 > b; ${trap})
      git clone -q --depth 1 file://${project.root}/lib shallow
      (cd shallow; echo 4 > d; ${commitAll}; echo 5 > e)
      git init -q unborn; echo 3 > unborn/c`,
      session.worktree
    )
    const refusal = await project.fails(["session", "close", session.id])
    expect(refusal).toMatchObject({ tag: "UnlandedWork", message: expect.stringContaining("uncommitted files") })
    const closed = await close(session, "--force")
    await project.sh("git gc -q --prune=now; git fsck --no-dangling")
    const files = [
      ["vendor/lib", "lib.txt"],
      ["vendor/lib", "new.txt"],
      ["clone", "a"],
      ["clone", "b"],
      ["clone", "c"],
      ["unborn", "c"],
      ["shallow", "d"],
      ["shallow", "e"]
    ]
    expect(await Promise.all(files.map((file) => savedFile(closed, ...file)))).toEqual([
      "dirty",
      "new",
      "1",
      "2",
      "staged",
      "3",
      "4",
      "5"
    ])
    expect(existsSync(mark)).toBe(false)
  })

  it("clones a submodule that the main checkout lacks, under the user's own protocol rules", async () => {
    await project.sh(
      `git -c protocol.file.allow=always submodule add -q ../inner extra; ${commitAll}; git submodule deinit -q extra`
    )
    expect((await project.fails(["session", "new", "Not allowed"])).message).toContain("transport 'file' not allowed")
    await project.sh("git config --global protocol.file.allow always")
    const session = await finishedWith(project, `cd extra && echo far > inner.txt && ${commitAll} && cd ..`)
    configure(project, { check: "grep far extra/inner.txt" })
    await project.json(["session", "merge", session.id, "--close"])
    expect(read(`${(await idle("From the rescue")).worktree}/extra/inner.txt`)).toBe("far\n")
  })
})
