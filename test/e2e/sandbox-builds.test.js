// Each package manager, with dependencies from a registry on loopback, in `setup`, in `check` and for both agents.

import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { dirname } from "node:path"
import { expect, it, onTestFinished } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"
import { openGitProject, proposeMerge } from "../support/git-project.js"
import { commitAll } from "../support/landing.js"
import { claudeNeeds, describeWith } from "../support/needs.js"
import { startRegistry } from "../support/registry.js"
import { storedRecord } from "../support/supervisor.js"

const forNode = (program, add, more = {}) => ({
  programs: [program],
  home: (url) => ({ ".npmrc": `registry=${url}/npm/\naudit=false\nfund=false\nupdate-notifier=false\n` }),
  files: {
    "package.json": JSON.stringify({ name: "app", private: true, scripts: { test: "node --test" } }),
    ".gitignore": "node_modules/\n.pnp.*\n.yarn/\n"
  },
  add: (name) => `${program} ${add} ${name}`,
  test: (name) => [`${name}.test.js`, `require("node:assert").equal(require("${name}"), "${name}")`],
  ...more
})

const managers = {
  npm: forNode("npm", "install", { proposed: { setup: "npm ci", check: "npm test" } }),
  pnpm: forNode("pnpm", "add", { proposed: { setup: "pnpm install --frozen-lockfile", check: "pnpm test" } }),
  Yarn: forNode("yarn", "add", {
    home: (url) => ({
      ".yarnrc.yml": `npmRegistryServer: ${url}/npm\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n`
    }),
    first: "touch yarn.lock; echo 'nodeLinker: pnp' > .yarnrc.yml",
    proposed: { setup: "yarn install --immutable", check: "yarn test" }
  }),
  Cargo: {
    programs: ["cargo", "rustc", "cc"],
    home: (url) => ({
      ".cargo/config.toml": `[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+${url}/cargo/"\n`
    }),
    files: {
      "Cargo.toml":
        '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n[dependencies]\n',
      "src/lib.rs": "",
      ".gitignore": "target/\n"
    },
    add: (name) => `echo '${name} = "1"' >> Cargo.toml; cargo fetch`,
    test: (name) => [`tests/${name}.rs`, `#[test] fn named() { assert_eq!(${name}::NAME, "${name}"); }`],
    proposed: { setup: "cargo fetch --locked", check: "cargo test" }
  },
  Go: {
    programs: ["go"],
    home: (url) => ({
      ".config/go/env": `GOPROXY=${url}/go\nGOSUMDB=off\nCGO_ENABLED=0\nGOFLAGS=-vet=off\n`,
      ".config/go/telemetry/mode": "off"
    }),
    files: { "go.mod": "module example.test/app\n\ngo 1.20\n" },
    add: (name) => `go get example.test/${name}@v1.0.0`,
    test: (name) => [
      `${name}_test.go`,
      `package app\nimport ("testing"; "example.test/${name}")\nfunc Test_${name}(t *testing.T) { if ${name}.Name != "${name}" { t.Fail() } }`
    ],
    proposed: { setup: "go mod download", check: "go test ./..." }
  },
  uv: {
    programs: ["uv", "python3"],
    home: (url) => ({
      ".config/uv/uv.toml": `python-downloads = "never"\n[[index]]\nurl = "${url}/python"\ndefault = true\n`
    }),
    files: {
      "pyproject.toml": '[project]\nname = "app"\nversion = "0.1.0"\nrequires-python = ">=3.8"\n',
      ".gitignore": ".venv/\n__pycache__/\n"
    },
    add: (name) => `uv add ${name}`,
    test: (name) => [
      `test_${name}.py`,
      `import unittest, ${name}\nclass Named(unittest.TestCase):\n  def test_name(self): self.assertEqual(${name}.name, "${name}")`
    ],
    proposed: { setup: "uv sync --locked", check: "uv run python -m unittest" }
  }
}

for (const [title, { programs, home, files, first = ":", add, test, proposed }] of Object.entries(managers)) {
  const dependOn = (name) => {
    const [file, text] = test(name)
    return `${add(name)}; mkdir -p ${dirname(file)}; cat > ${file} <<'END'\n${text}\nEND\n${proposed.check}; ${commitAll}`
  }

  describeWith([...programs, ...claudeNeeds], `a project that uses ${title}`, () => {
    it("is checked from a warm cache, and each agent adds a dependency and lands it with no approval", async () => {
      const registry = await startRegistry()
      onTestFinished(registry.close)
      const project = await openGitProject({
        harness: "codex,claude",
        init: false,
        programs: [findOnPath(programs[0])]
      })
      onTestFinished(project.close)
      if (existsSync(`${homedir()}/.rustup`)) project.env.RUSTUP_HOME = `${homedir()}/.rustup`
      for (const [path, text] of Object.entries(home(registry.url))) project.write(`${project.home}/${path}`, text)
      for (const [path, text] of Object.entries(files)) project.write(`${project.repo}/${path}`, text)
      await project.sh(`${first}; ${dependOn("one")}`)

      expect(await project.json(["init"])).toMatchObject({
        proposed,
        hosts: expect.arrayContaining([`127.0.0.1:${registry.port}`])
      })
      project.write(`${project.repo}/spex.json`, JSON.stringify(proposed))
      await project.sh(commitAll)
      registry.downloads()
      await project.json(["check"])
      expect(registry.downloads()).toEqual(["one"])
      await project.json(["check"])
      expect(registry.downloads()).toEqual([])

      for (const [launcher, name] of [
        ["codex-headless", "two"],
        ["claude-headless", "three"]
      ]) {
        const session = await project.worker([dependOn(name), proposeMerge], "--launcher", launcher, "--finish", "land")
        expect(session, session.said).toMatchObject({ status: "awaiting", proposal: "merge", check: { passed: true } })
        await expect.poll(() => storedRecord(project, session).landed).not.toBeNull()
        expect(await project.sh(`git ls-files ${test(name)[0]}`)).toBe(test(name)[0])
        expect(registry.downloads()).not.toContain("one")
      }
    })
  })
}
