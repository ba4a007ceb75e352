import { describe, expect, it } from "vitest"
import { sandboxSettingsOf } from "../../src/domain/config.ts"
import { proposeCommands } from "../../src/domain/project-commands.ts"
import { adviceFor } from "../../src/domain/sandbox/advice.ts"
import { admits, hostOfUrl, hostPattern } from "../../src/domain/sandbox/hosts.ts"
import { policyOf } from "../../src/domain/sandbox/policy.ts"
import { secretsIn } from "../../src/domain/sandbox/secrets.ts"
import { netrcFor, readers, variablesIn } from "../../src/formats/registry-settings.ts"
import { userConfigOf } from "../../src/harnesses/codex/client/user-config.ts"
import { sandboxSettings, usersSandbox } from "../../src/harnesses/codex/sandbox.ts"
import { seatbeltProfile } from "../../src/layers/sandbox/seatbelt.ts"

const policyWith = (config = {}) =>
  policyOf({
    tree: "/state/tree",
    folders: ["/state/tree"],
    cache: "/state/cache",
    temp: "/state/temp",
    git: { writable: ["/repo/.git/own"], sealed: ["/repo/.git/own/config"], readable: ["/repo"], variables: {} },
    agentNames: [".agent"],
    agentFolders: [{ path: "/home/.agent", shown: ["/home/.agent/skills"], expected: [] }],
    store: "/state",
    credentials: ["/home/.ssh", '/home/.a "b")'],
    needed: ["/state/bin"],
    variables: {},
    settings: sandboxSettingsOf(config),
    registries: { hosts: ["registry.test:443"], logins: ["NPM_TOKEN"] }
  })

describe("the policy", () => {
  it("reaches the registries and the user's hosts, and keeps a registry's login only with its registry", () => {
    expect(policyWith({ hosts: ["DB.test"] })).toMatchObject({
      hosts: ["registry.test:443", "db.test"],
      keptVariables: ["NPM_TOKEN"]
    })
    expect(policyWith({ registries: false, expose: ["MY_KEY"] })).toMatchObject({
      hosts: [],
      keptVariables: ["MY_KEY"]
    })
  })

  it("shows an exposed store whole, and an exposed file alone", () => {
    const { hidden, readable } = policyWith({ expose: ["/home/.agent", "/home/.ssh/known_hosts"] })
    expect(hidden).toEqual(["/state", "/home/.ssh", '/home/.a "b")'])
    expect(readable).toContain("/home/.ssh/known_hosts")
  })

  it("hides the variables that look secret, and no others", () => {
    const secret = [
      "NPM_TOKEN",
      "npm_token",
      "AWS_SECRET_ACCESS_KEY",
      "OPENAI_API_KEY",
      "PGPASSWORD",
      "DB_PASS",
      "SSH_AUTH_SOCK"
    ]
    const plain = [
      "GIT_AUTHOR_NAME",
      "GIT_CONFIG_KEY_0",
      "KEYMAP",
      "PWD",
      "OLDPWD",
      "MAX_OUTPUT_TOKENS",
      "TOKENIZERS_PARALLELISM"
    ]
    const environment = {
      ...Object.fromEntries([...secret, ...plain, "KEPT_TOKEN"].map((name) => [name, "x"])),
      DATABASE_URL: "postgres://app:word@db/app",
      SITE: "https://example.test/a@b:c",
      HTTPS_PROXY: "http://me:word@proxy.test"
    }
    expect(secretsIn(environment, ["KEPT_TOKEN"])).toEqual([...secret, "DATABASE_URL"])
  })

  it("admits a host by its whole name, on its port if it has one", () => {
    const hosts = ["any.test", "one.test:443"]
    const tries = [
      ["ANY.test", 22],
      ["one.test", 443],
      ["one.test", 80],
      ["sub.any.test", 443],
      ["any.test.example", 443]
    ]
    expect(tries.map(([name, port]) => admits(hosts, name, port))).toEqual([true, true, false, false, false])
    expect(
      ["https://a.test", "a.test/x", "*.a.test", "a.test:0", "a.test:65536", "", "a b"].filter((one) =>
        hostPattern.test(one)
      )
    ).toEqual([])
    expect(["https://me:word@A.test/x", "http://a.test:8080", "file:///x"].map(hostOfUrl)).toEqual([
      "a.test:443",
      "a.test:8080",
      null
    ])
  })
})

describe("the Seatbelt profile", () => {
  const rulesOf = (enclosure) => {
    const { text, parameters } = seatbeltProfile(enclosure)
    const paths = Object.fromEntries(parameters.map((one) => one.split(/=(.*)/s)))
    return { text, rules: text.replace(/\(param "(\w+)"\)/g, (_, name) => paths[name]).split("\n") }
  }

  it("denies all, and then narrows and widens in the order that makes the later rule right", () => {
    const { text, rules } = rulesOf({ policy: policyWith(), network: false })
    const writable = "(subpath /state/tree) (subpath /repo/.git/own) (subpath /state/cache) (subpath /state/temp)"
    expect(rules.slice(0, 2)).toEqual(["(version 1)", "(deny default)"])
    expect(rules.filter((rule) => /^\(\w+ file-(read|write)(\*|-unlink)/.test(rule))).toEqual([
      "(allow file-read*)",
      '(deny file-read* (subpath /state) (subpath /home/.ssh) (subpath /home/.a "b")) (subpath /home/.agent))',
      `(allow file-read* (subpath /state/bin) (subpath /home/.agent/skills) ${writable})`,
      `(allow file-write* ${writable})`,
      "(deny file-write* (subpath /repo/.git/own/config) (subpath /state/tree/.agent) (subpath /repo/.git/own/.agent))",
      `(deny file-write-unlink ${writable.replaceAll("subpath", "literal")})`
    ])
    expect(rules.find((rule) => rule.includes("file-read-metadata"))).toContain("(literal /state)")
    expect(text).not.toContain("/home")
  })

  it("lets connections out only to loopback, unless the user asks for the network", () => {
    const outbound = (network) =>
      rulesOf({ policy: policyWith(), network }).rules.filter((rule) => /network-outbound.* ip /.test(rule))
    expect(outbound(false)).toEqual(['(allow network-outbound (remote ip "localhost:*"))'])
    expect(outbound(true)).toEqual(['(allow network-outbound (remote ip "*:*"))'])
  })
})

describe("Codex's profile", () => {
  const configFor = (config) => {
    const user = userConfigOf({ config })
    const hidden = { paths: ["/home/.ssh"], variables: ["DATABASE_URL"], kept: { NPM_TOKEN: "a", MY_TOKEN: "b" } }
    return sandboxSettings(usersSandbox(null, user), user, policyWith({ hosts: ["a.denied.test"] }), hidden).config
  }

  it("never lists hosts without the feature that enforces them, or one that the user denies", () => {
    const permissions = {
      own: { extends: ":workspace", network: { enabled: true, domains: { "**.denied.test": "deny" } } }
    }
    const config = configFor({ default_permissions: "own", permissions })
    expect(config["features.network_proxy"]).toBe(true)
    expect(config["permissions.spex-session"].network.domains).toEqual({ "registry.test": "allow" })
  })

  it("adds to the variables that the user hides, and brings none of those back", () => {
    const config = configFor({ shell_environment_policy: { exclude: ["MY_*"] } })
    expect(config["shell_environment_policy.exclude"]).toEqual(
      expect.arrayContaining(["MY_*", "*SECRET*", "DATABASE_URL"])
    )
    expect(Object.keys(config).filter((key) => key.includes(".set."))).toEqual([
      "shell_environment_policy.set.NPM_TOKEN"
    ])
  })
})

describe("the advice after a failure", () => {
  const refusals = { hosts: [], hiddenPaths: ["/home/.aws"], hiddenVariables: ["API_KEY"] }
  it.each([
    ["1 test failed", null],
    ["open /home/.aws/config: no such file", '"expose": ["/home/.aws"] to spex.local.json'],
    ["Error: API_KEY is not set", '"expose": ["API_KEY"] to spex.local.json'],
    ["touch: cannot touch '/opt/x': Read-only file system", "refused a write to /opt/x"],
    ["Cannot connect to the Docker daemon", '"checkSandbox": false']
  ])("for %s", (output, advice) => {
    expect(adviceFor(output, refusals)).toEqual(advice && expect.stringContaining(advice))
  })
})

describe("a package manager's settings", () => {
  it.each([
    [
      "npmrc",
      '; registry=https://old.test\r\nregistry = https://a.test/ # ours\r\n@x:registry="https://b.test"\r\nproxy=http://p.test',
      ["https://a.test/", "https://b.test"],
      true
    ],
    ["npmrc", 'registry "https://a.test"\n', ["https://a.test"], true],
    ["yarn", "npmScopes:\n  x:\n    npmRegistryServer: 'https://a.test'\n", ["https://a.test"], false],
    ["cargo", '[registries.x]\nindex = "sparse+https://a.test/i/"\n', ["https://a.test/i/"], false],
    [
      "python",
      '[project.urls]\nurl = "https://site.test"\n[[tool.uv.index]]\nurl = "https://a.test"\ndefault = true\n',
      ["https://a.test"],
      true
    ],
    [
      "pip",
      "[global]\nextra-index-url =\n  https://a.test\n  https://b.test\n",
      ["https://a.test", "https://b.test"],
      false
    ],
    ["goAnswer", '{"GOPROXY": "https://a.test,https://b.test|direct"}', ["https://a.test", "https://b.test"], false],
    ["cargo", "not = [toml", [], false]
  ])("are read as %s", (format, text, addresses, replacesPublic) => {
    expect(readers[format](text)).toEqual({ addresses, replacesPublic })
  })

  it("give the variables and the .netrc entries that are a registry's login", () => {
    expect(variablesIn(`# \${OLD}\n//a.test/:_authToken=\${NPM_TOKEN}\n`)).toEqual(["NPM_TOKEN"])
    const netrc =
      "machine forge.test login a password b\nmachine A.test\n  login c\n  password d\ndefault login e password f\n"
    expect(netrcFor(netrc, ["a.test"])).toBe("machine A.test\n  login c\n  password d\n")
  })
})

describe("the commands that are proposed", () => {
  const tested = '{"scripts": {"test": "vitest"}}'
  it.each([
    [{}, null, null],
    [
      { "package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}' },
      "npm install --no-package-lock",
      null
    ],
    [{ "package.json": `\ufeff${tested}\r\n`, "yarn.lock": "" }, "yarn install --frozen-lockfile", "yarn test"],
    [{ "package.json": tested, "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
    [
      { "package.json": tested, "package-lock.json": "", "go.mod": "" },
      "npm ci && go mod download",
      "npm test && go test ./..."
    ],
    [{ "uv.lock": "", "pyproject.toml": 'dev = ["pytest"]' }, "uv sync --locked", "uv run pytest"],
    [{ Makefile: "all:\ncheck: all\n" }, null, "make check"]
  ])("for %j", (files, setup, check) => {
    expect(proposeCommands(new Map(Object.entries(files)))).toEqual({ setup, check })
  })
})
