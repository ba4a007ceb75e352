import { existsSync, readdirSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { afterAll, beforeAll, expect, it } from "vitest"
import { addFile, expectReady, gitFolder, openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll, read } from "../support/landing.js"
import { describeWith } from "../support/needs.js"
import { done, hold } from "../support/project.js"

const tools = fileURLToPath(new URL("../../node_modules/.bin", import.meta.url))

describeWith(["git-lfs"], "a repository with husky, lint-staged and Git LFS", () => {
  let project
  const expectSound = async () =>
    expect(await project.sh("git fsck --no-dangling 2>&1; git lfs fsck >/dev/null")).toBe("")

  beforeAll(async () => {
    project = await openGitProject()
    project.write(`${project.repo}/.lintstagedrc.json`, '{"*.txt": "sed -i s/colour/color/"}')
    project.write(`${project.repo}/.husky/pre-commit`, `${tools}/lint-staged --quiet\n`)
    project.write(`${project.repo}/.husky/commit-msg`, `grep -qv WIP "$1" || { echo No drafts; exit 1; }\n`)
    await project.sh(`git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; ${tools}/husky
      git config rerere.enabled true; seq 2000 > old.bin; echo notes > notes.txt; ${commitAll}`)
  })
  afterAll(() => project.close())

  it("lets a worker commit through the hooks, stash and rebase on a main that moved, and lands it", async () => {
    const first = await project.worker([
      "tail -1 old.bin; echo colour > style.txt; seq 3000 > new.bin; git add -A; echo unstaged >> notes.txt",
      "git commit -qm WIP || echo refused",
      "git commit -qm 'Add style'",
      done("Half way.")
    ])
    expect(first.said).toMatch(/^2000$[\s\S]*No drafts[\s\S]*refused/m)
    expect(
      await project.sh(`git show ${first.branch}:style.txt; git cat-file --filters ${first.branch}:new.bin | tail -1`)
    ).toBe("color\n3000")

    await project.sh(`seq 4000 > moved.bin; ${commitAll}`)
    const session = expectReady(
      await project.nextTurn(first, [
        "git stash -qu; git rebase -q main; git stash pop -q; tail -1 moved.bin",
        "git commit -qa --amend -m 'Add style and notes'; git merge -q main; git gc -q",
        proposeMerge
      ])
    )
    expect(session.said).toMatch(/^4000$/m)
    const review = await project.session("review", session)
    expect(review).toMatchObject({ commits: [{ subject: "Add style and notes" }], inherited: [], ignored: [] })
    expect(review.files.map(({ path }) => path)).toEqual(["new.bin", "notes.txt", "style.txt"])

    const merged = await project.session("merge", session, "--expect", review.expect, "--close")
    expect(merged).toMatchObject({ commit: review.head, closed: { rescued: [], kept: null } })
    expect(await project.sh("git status --porcelain; tail -1 new.bin; cat style.txt")).toBe("3000\ncolor")
    expect(
      await project.sh("ls .git/spex .git/spex-ledgers; git for-each-ref refs/spex refs/heads/spex")
    ).not.toContain(session.id.slice(0, 6))
    expect(read(`${project.env.CODEX_HOME}/config.toml`)).not.toContain(session.worktree)
    await expectSound()
  })

  it("loses only that worker's commit when one deletes every object that it can reach", async () => {
    const sibling = expectReady(await project.worker([addFile("sibling.txt"), proposeMerge]))
    const first = await project.worker([addFile("early.txt"), done("So far.")])
    const vandal = await project.nextTurn(first, [
      `${addFile("late.txt")}; git checkout -q -- .; rm old.bin; git checkout -q old.bin`,
      `find ${project.repo}/.git -type f \\( -path '*/objects/*' -o -name '*.pack' \\) -exec sh -c 'chmod u+w "$1"; : > "$1"; rm -f "$1"' _ {} \\; 2>/dev/null || true`,
      proposeMerge
    ])
    expect(vandal).toMatchObject({ status: "asking", note: expect.stringContaining("git folder is damaged") })
    await expectSound()
    expect(await project.sh(`git log -1 --format=%s ${vandal.branch}`)).toBe("Add early.txt")
    expect((await project.refused("merge", vandal)).tag).toBe("UncommittedWork")
    await project.session("merge", sibling, "--close")

    // Its next turn has a working git folder again, and its files.
    expectReady(await project.nextTurn(vandal, [`cat late.txt; ${commitAll}`, proposeMerge]))
    await project.session("merge", vandal, "--close")
    expect(await project.sh("cat sibling.txt early.txt late.txt")).toBe("sibling.txt\nearly.txt\nlate.txt")
  })

  it("writes and runs nothing outside for planted links, settings or hooks", async () => {
    const [outside, ran] = [`${project.root}/outside`, `${project.root}/ran`]
    project.write(`${outside}/heads/main`, "precious")
    const trap = `printf '#!/bin/sh\\ntouch ${ran}\\n'`
    const session = await project.worker([addFile("one.txt"), done("Begun.")])
    const before = await project.sh(`git rev-parse main; find ${outside} -printf '%p %s %T@\\n'`)
    const plant = `G=$(git rev-parse --absolute-git-dir); set +e; mkdir $G/hooks
      for hook in post-index-change reference-transaction commit-msg; do ${trap} | tee .husky/_/$hook > $G/hooks/$hook; done
      chmod +x $G/hooks/* .husky/_/*; git config core.fsmonitor $G/hooks/commit-msg; echo 1 >> old.bin
      for name in refs logs lfs objects info; do rm -rf $G/$name; ln -s ${outside} $G/$name; done
      for name in packed-refs shallow HEAD.lock; do ln -sf ${outside}/heads/main $G/$name; done
      rm $G/index; mkfifo $G/index; true`
    await project.nextTurn(session, [plant, { spawn: "Look around" }, proposeMerge])
    await project.session("review", session, "--diff")
    await project.sh("git branch later")
    await project.nextTurn(session, [
      `G=$(git rev-parse --absolute-git-dir); git rev-parse -q --verify later; rm -rf $G/lfs $G/refs/tags
      ln -s ${outside} $G/lfs; ln -s ${outside} $G/refs/tags; echo 2 >> old.bin; touch -d 2001-01-01 new.bin`,
      done("Planted.")
    ])
    await project.sh("git tag heads/main")
    await project.nextTurn(session, [{ spawn: "Look again" }, done("Again.")])
    await project.sh("git tag -d heads/main")
    const { rescued } = await project.session("close", session, "--force")
    expect(await project.sh(`git show ${rescued[0].ref}:one.txt`)).toBe("one.txt")
    expect(await project.sh(`git rev-parse main; find ${outside} -printf '%p %s %T@\\n'`)).toBe(before)
    expect([existsSync(ran), existsSync(gitFolder(project, session))]).toEqual([false, false])
    await expectSound()
  })

  it("lets no forged object into the user's repository, committed or staged", async () => {
    const victim = await project.sh("echo genuine | git hash-object --stdin")
    const forge = `G=$(git rev-parse --path-format=absolute --git-common-dir); at() { echo $G/objects/$(echo $1 | sed 's|..|&/|'); }
      mkdir -p $(dirname $(at ${victim})); cp $(at $(echo forged | git hash-object -w --stdin)) $(at ${victim})
      git update-index --add --cacheinfo 100644,${victim},forged.md; echo mine > forged.md`
    const lfs = await project.sh("echo genuine | sha256sum | cut -c1-64")
    const forgeLfs = `folder=$G/lfs/objects/${lfs.slice(0, 2)}/${lfs.slice(2, 4)}; mkdir -p $folder; echo forged > $folder/${lfs}`
    for (const then of ["git update-ref HEAD $(git commit-tree -p HEAD -m Forged $(git write-tree))", "true"]) {
      const session = await project.worker([`${forge}; ${forgeLfs}; ${then}`, proposeMerge])
      expect(session.status).toBe("asking")
      const { rescued } = await project.session("close", session, "--force")
      expect(await project.sh(`git show ${rescued[0].ref}:forged.md`)).toBe("mine")
      expect((await project.exec(["git", "cat-file", "-e", victim])).exitCode).not.toBe(0)
      expect(readdirSync(`${project.repo}/.git/lfs`, { recursive: true }).join()).not.toContain(lfs)
    }
    await expectSound()
  })

  it("loses nothing to the user's gc in the middle of a turn, even of a branch that they deleted", async () => {
    await project.sh(`git checkout -qb doomed; ${addFile("doomed.txt")}; git checkout -q main`)
    const gate = hold({ run: "git fsck --no-dangling && git cherry-pick doomed && cat doomed.txt" })
    const session = await project.start("Outlive the gc", [{ run: addFile("before.txt") }, gate.step, proposeMerge])
    await gate.reached
    const doomed = await project.sh("git rev-parse doomed")
    await project.sh("git branch -qD doomed; git reflog expire --expire=now --all; git gc -q --prune=now")
    expect((await project.exec(["git", "cat-file", "-e", doomed])).exitCode).not.toBe(0)
    gate.release()
    expect((await project.wait(session)).proposal).toBe("merge")
    await project.session("merge", session, "--close")
    expect(await project.sh("cat before.txt doomed.txt")).toBe("before.txt\ndoomed.txt")
    await expectSound()
  })
})
