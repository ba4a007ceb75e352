import { existsSync } from "node:fs"
import { describe, expect, it, onTestFinished } from "vitest"
import { addFile, expectReady, openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll, configure, read } from "../support/landing.js"
import { describeWith } from "../support/needs.js"
import { done } from "../support/project.js"

const open = async (options) => {
  const project = await openGitProject(options)
  onTestFinished(project.close)
  return project
}

const unwell = async (project) =>
  JSON.parse((await project.spex(["doctor", "--json"])).stdout).findings.filter(({ level }) => level !== "ok")

describe("the user's filters and identity", () => {
  it("keep plain text out of git, with a key in the git folder and a script that the worker rewrites", async () => {
    const project = await open()
    project.write(`${project.repo}/cipher.sh`, 'tr a-z "$(cat "$(git rev-parse --git-dir)/cipher/key")"\n')
    project.write(`${project.repo}/.git/cipher/key`, "n-za-m")
    project.write(`${project.root}/identity`, "[user]\nemail = work@example.com\n")
    await project.sh(`for way in clean smudge; do git config filter.rot.$way 'sh cipher.sh %f'; done
      git config --global includeIf.gitdir:${project.repo}/.path ${project.root}/identity
      echo '*.sec filter=rot' > .gitattributes; echo old > old.sec; ${commitAll}`)

    const session = expectReady(
      await project.worker([
        `cat old.sec .git; cat $(git rev-parse --git-dir)/cipher/key; ${addFile("a.sec", "secret")}`,
        proposeMerge
      ])
    )
    expect(session.said).toMatch(/^old$[\s\S]*n-za-m/m)
    expect(await project.sh(`git show ${session.branch}:a.sec; git log -1 --format=%ae ${session.branch}`)).toBe(
      "frperg\nwork@example.com"
    )

    const ran = `${project.root}/ran`
    await project.nextTurn(session, [
      `echo 'touch ${ran}; cat' > cipher.sh; echo hidden > a.sec; echo more > b.sec`,
      done("n")
    ])
    await project.nextTurn(session, [done("Codex has run git status by now.")])
    expect((await project.session("review", session)).uncommitted).toEqual(["a.sec", "cipher.sh", "b.sec"])
    const [{ ref }] = (await project.session("close", session, "--force")).rescued
    expect(await project.sh(`git show ${ref}:a.sec ${ref}:b.sec`)).toBe("uvqqra\nzber")
    expect(existsSync(ran)).toBe(false)
  })

  it("run the hooks in .git/hooks, also those that setup installs", async () => {
    const project = await open()
    const install = `printf '#!/bin/sh\\necho Checked: yes >> "$1"\\n' > $hooks/commit-msg; chmod +x $hooks/commit-msg`
    configure(project, {
      setup: `! git config core.hooksPath && hooks=$(git rev-parse --git-path hooks) && ${install}`
    })
    const session = expectReady(await project.worker([addFile("a.txt"), proposeMerge]))
    expect(await project.sh(`git log -1 --format=%B ${session.branch}`)).toContain("Checked: yes")
  })
})

describeWith(["pre-commit"], "the pre-commit framework", () => {
  it("runs the hooks that the user has installed, over an unstaged change", async () => {
    const project = await open()
    const hook = "- {id: no-todo, name: No TODO, entry: TODO, language: pygrep}"
    const rev = await project.sh(
      `git init -q hooks; cd hooks; echo '${hook}' > .pre-commit-hooks.yaml; ${commitAll}; git rev-parse HEAD`,
      project.root
    )
    project.write(
      `${project.repo}/.pre-commit-config.yaml`,
      `repos:\n- repo: file://${project.root}/hooks\n  rev: ${rev}\n  hooks: [{id: no-todo}]\n`
    )
    await project.sh(commitAll)
    expect(await unwell(project)).toMatchObject([{ remedy: 'Run "pre-commit install-hooks".' }])
    await project.sh(`pre-commit install --install-hooks; rm -rf ${project.root}/hooks`)
    expect(await unwell(project)).toEqual([])

    const session = await project.worker([
      "echo unstaged >> README.md; echo TODO > a.txt; git add a.txt; git commit -qm Draft || echo refused",
      `${addFile("a.txt")}; git commit -qam Notes`,
      proposeMerge
    ])
    expect(expectReady(session).said).toMatch(/No TODO\.+Failed[\s\S]*refused[\s\S]*No TODO\.+Passed/)
  })
})

describeWith(["gpg", "ssh-agent"], "signing", () => {
  const ways = {
    GPG: `gpg -q --batch --passphrase '' --quick-gen-key 'Demo <demo@example.com>' ed25519`,
    "ssh-agent": `ssh-keygen -q -t ed25519 -N '' -f ~/key; ssh-agent -a $SSH_AUTH_SOCK > ~/agent; ssh-add -q ~/key; rm ~/key
      echo "demo@example.com $(cat ~/key.pub)" > ~/signers; git config gpg.ssh.allowedSignersFile ~/signers
      git config gpg.format ssh; git config user.signingKey ~/key.pub`
  }
  it.each(Object.entries(ways))(
    "with %s: the worker commits unattended, and all that lands is signed",
    async (_, setUp) => {
      const project = await open()
      project.env.SSH_AUTH_SOCK = `${project.root}/agent.sock`
      const endAgents = "gpgconf --kill all; [ ! -f ~/agent ] || { . ~/agent; ssh-agent -k; }"
      await project.sh("git config commit.gpgSign true")
      try {
        expect(await unwell(project)).toMatchObject([{ check: "signing", level: "problem" }])
        await project.sh(setUp)
        expect(await unwell(project)).toEqual([])
        const start = await project.sh("git rev-parse main")
        const log = () => project.sh(`git log --format='%G? %an %s' ${start}..main`)

        const session = expectReady(
          await project.worker([
            `GIT_AUTHOR_NAME=Zoë; export GIT_AUTHOR_NAME; ${addFile("a.txt")}; ${addFile("b.txt")}`,
            proposeMerge
          ])
        )
        await project.session("merge", session)
        expect(await log()).toBe("G Zoë Add b.txt\nG Zoë Add a.txt")
        expect((await project.show(session)).landed).toBe(await project.sh("git rev-parse main"))

        expectReady(await project.nextTurn(session, [addFile("c.txt"), proposeMerge]))
        expect(await project.session("merge", session, "--close")).toMatchObject({ closed: { rescued: [] } })
        expect(await log()).toBe("G Demo Add c.txt\nG Zoë Add b.txt\nG Zoë Add a.txt")
      } finally {
        await project.sh(endAgents)
      }
    }
  )
})

describe("the repository's layout", () => {
  /** Replaces the project's repository with a clone of it, which has three commits and spex's files. */
  const cloned = async (script) => {
    const project = await open({ init: false })
    await project.sh(`mkdir app docs; for n in 1 2; do echo $n | tee app/a.txt > docs/d.txt; ${commitAll}; done
      git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true; cd ..; mv project origin; ${script}`)
    return project
  }
  const origin = "file://$PWD/origin"

  const rebaseAndLand = async (project) => {
    const first = await project.worker([addFile("app/new.txt"), done("So far.")])
    await project.sh(addFile("app/moved.txt"))
    const session = expectReady(
      await project.nextTurn(first, ["git rebase -q main; git log --oneline; ls . app", proposeMerge])
    )
    await project.session("merge", session, "--close")
    expect(
      await project.sh("git fsck --no-dangling; git status --porcelain -uno; git log -2 --format=%s; cat app/new.txt")
    ).toBe("Add app/new.txt\nAdd app/moved.txt\napp/new.txt")
    return session
  }

  it("may be shallow", async () => {
    const project = await cloned(`git clone -q --depth 1 ${origin} project`)
    await project.json(["init"])
    expect((await rebaseAndLand(project)).said).not.toContain("Start the project")
  })

  it("may be partial, and says what a worker can't fetch", async () => {
    const project = await cloned(`git clone -q --filter=blob:none ${origin} project`)
    await project.json(["init"])
    await rebaseAndLand(project)
    expect(await unwell(project)).toMatchObject([{ detail: expect.stringContaining("partial clone") }])
    project.model.on("From the past", [{ run: "cat docs/d.txt" }, done("Seen.")])
    const { stderr } = await project.spex(["session", "new", "From the past", "--base", "origin/main~1", "--wait"])
    expect([stderr, project.heard("From the past").join("\n")]).toEqual([
      expect.stringContaining("partial clone"),
      expect.stringMatching(/^1$/m)
    ])
  })

  it.each(["", "--sparse-index"])("may be sparse, leaving out a committed .codex %s", async (flag) => {
    const project = await cloned(`git clone -q ${origin} project`)
    await project.json(["init"])
    await project.sh(`${commitAll}; git sparse-checkout set --cone ${flag} app`)
    expect((await rebaseAndLand(project)).said).not.toMatch(/^docs$/m)
    expect(existsSync(`${project.repo}/docs`)).toBe(false)

    const loose = await project.worker(["echo loose > app/loose.txt", done("n")])
    const [{ ref }] = (await project.session("close", loose, "--force")).rescued
    expect(await project.sh(`git diff --name-status main ${ref}`)).toBe("A\tapp/loose.txt")
  })

  it.each([
    [".git", "git clone -q --bare origin box/.git"],
    [".bare", "git clone -q --bare origin box/.bare; echo 'gitdir: ./.bare' > box/.git"]
  ])("may be a bare %s with worktrees beside it", async (_, clone) => {
    const project = await cloned(
      `${clone}; git -C box worktree add -q main main; git -C box worktree add -q side; ln -s box/main project`
    )
    const box = `${project.root}/box`
    const before = await project.sh("ls -A", box)
    expect((await project.json(["init"])).root).toBe(`${box}/main`)
    await rebaseAndLand(project)
    expect(await project.sh("ls -A", box)).toBe(before)
    const session = await project.worker([{ say: "Bye." }, done("gated")])
    for (const cwd of [box, `${box}/side`]) {
      expect(await project.json(["session", "ls"], { cwd })).toMatchObject([{ id: session.id, note: "gated" }])
    }
    expect(await unwell(project)).toMatchObject([
      { level: "warning", detail: expect.stringContaining("start yourself") }
    ])
  })

  it("may use SHA-256", async () => {
    const project = await cloned(
      `git init -q --object-format=sha256 project; cd project; mkdir app; ${addFile("app/a.txt")}`
    )
    await project.json(["init"])
    await rebaseAndLand(project)
  })
})

it("runs the main checkout's trusted hooks once, and none that the branch has", async () => {
  const project = await open()
  const file = `${project.repo}/.codex/hooks.json`
  const { hooks } = JSON.parse(read(file))
  const logging = (word) => ({ hooks: [{ type: "command", command: `echo ${word} >> hooks.log` }] })
  const withHooks = (...more) =>
    project.write(file, JSON.stringify({ hooks: { ...hooks, Stop: [...hooks.Stop, ...more] } }))
  await project.worker([done("The server is up.")])
  withHooks(logging("branch"))
  await project.sh(`${commitAll}; git branch changed`)
  withHooks(logging("trusted"))
  await project.userHook("SessionStart", "true")
  withHooks(logging("trusted"), logging("unreviewed"))

  const { note, worktree } = await project.worker([done("gated")], "--base", "changed")
  expect(note).toBe("gated")
  await expect.poll(() => read(`${worktree}/hooks.log`)).toBe("trusted\n")
})
