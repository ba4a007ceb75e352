import { existsSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { killedAt } from "../support/landing.js"
import { commit, done, testProject } from "../support/project.js"

const picture = join(import.meta.dirname, "../../docs/dashboard.png")

it("keeps closed sessions readable, gets their work back, and prunes only what is chosen", async () => {
  const project = await testProject({ sandbox: false })
  const session = (...args) => project.json(["session", ...args])
  const ids = (list) => list.map(({ id }) => id)
  project.write(`${project.repo}/.spec/uploads/spec.md`, "Uploads retry.\n")
  await project.sh("echo '*.env' > .gitignore; git add -A; git commit -qm Specs")

  const landed = await project.start("Fix [[uploads]].", [commit("a.txt"), done("Fixed.", "merge")], "--wait")
  const [log, full] = [await session("log", landed.id), await session("log", landed.id, "--full")]
  const { usage } = await project.show(landed)
  const merged = await session("merge", landed.id, "--squash", "--close")
  expect(usage.totalTokens).toBeGreaterThan(0)
  expect(await session("show", "uploads")).toMatchObject({ id: landed.id, closed: true, landed: merged.commit, usage })
  expect((await session("log", landed.branch)).slice(0, log.length)).toEqual(log)

  // The archive holds no node, and an open session comes before it.
  const steps = [commit("b.txt"), { run: "echo loose > c.txt; echo key > my.env" }, done("Half.")]
  const dropped = await project.start("Redo [[uploads]].", steps, "--wait", "--image", picture)
  expect((await session("show", "uploads")).id).toBe(dropped.id)

  // By now its worktree is gone, so only the first attempt knew where the loose file went.
  await killedAt(project, ["session", "close", dropped.id, "--force"], `-d refs/heads/${dropped.branch}`, "real")
  expect(ids(await session("ls", "--closed"))).toEqual([landed.id])
  await session("close", dropped.id, "--force")
  expect([await session("ls"), ids(await session("ls", "--closed"))]).toEqual([[], [landed.id, dropped.id]])

  await project.json(["server", "stop"])
  await project.sh('rm -r "$CODEX_HOME/sessions"; git gc -q --prune=now')
  expect(full.map(({ kind }) => kind)).toContain("command")
  expect(await session("log", landed.id, "--full")).toEqual(full)
  const restore = (await project.spex(["session", "show", dropped.id])).stdout.trim().split("\n").at(-1)
  for (const from of [project.repo, "/"]) {
    expect(await project.sh(`${restore} >&2; cat b.txt c.txt`, from)).toBe("b.txt\nloose")
  }

  expect(readFileSync((await session("log", dropped.id))[0].images[0].path)).toEqual(readFileSync(picture))

  const { kept, rescued } = await project.show(dropped)
  expect(await session("prune")).toMatchObject({
    deleted: [],
    remaining: [{ holdsWork: false }, { holdsWork: true, bytes: { kept: 4 }, refs: [rescued[0].ref] }]
  })
  expect((await session("prune", "--older-than", "1")).deleted).toEqual([])
  expect((await project.fails(["session", "prune", landed.id, "nope"])).tag).toBe("UnknownSession")

  writeFileSync(`${project.stateDir()}/closed/${landed.id}/session.json`, "{")
  expect((await project.fails(["session", "show", landed.id])).tag).toBe("ArchiveCorrupt")
  expect(ids(await session("ls", "--closed"))).toEqual([dropped.id])
  expect(await session("prune", "--all")).toMatchObject({ deleted: [{ id: landed.id }], spared: [{ id: dropped.id }] })
  expect(existsSync(`${kept}/my.env`)).toBe(true)
  await session("prune", dropped.id, "--force")
  expect([existsSync(kept), await project.sh("git for-each-ref refs/spex")]).toEqual([false, ""])
  expect((await project.fails(["session", "show", dropped.id])).tag).toBe("UnknownSession")
})
