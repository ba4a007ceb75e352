// A real Gitea on loopback, and what other people do there.
import { execFile, spawn } from "node:child_process"
import { once } from "node:events"
import { chownSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { createServer } from "node:net"
import { userInfo } from "node:os"
import { promisify } from "node:util"
import { vi } from "vitest"
import { findOnPath } from "../../src/layers/process/processes.ts"

const freePort = async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address()
  await once(server.close(), "close")
  return port
}

/** Gitea is not to be run as root. */
const account = () => {
  if (process.getuid() !== 0) return userInfo()
  const [, uid, gid] = /^nobody:[^:]*:(\d+):(\d+)/m.exec(readFileSync("/etc/passwd", "utf8"))
  return { username: "nobody", uid: Number(uid), gid: Number(gid) }
}

export const startGitea = async () => {
  const [folder, port, { username, uid, gid }] = [mkdtempSync("/var/tmp/spex-gitea-"), await freePort(), account()]
  const [url, config] = [`http://127.0.0.1:${port}`, `${folder}/app.ini`]
  writeFileSync(
    config,
    `RUN_USER = ${username}
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
`
  )
  for (const path of [folder, config]) chownSync(path, uid, gid)
  const options = { cwd: folder, uid, gid, env: { PATH: "/usr/bin:/bin", HOME: folder, USER: username } }
  const gitea = (...args) => promisify(execFile)(findOnPath("gitea"), ["--config", config, ...args], options)
  await gitea("migrate")
  const tokens = {}
  for (const name of ["team", "reviewer", "outsider"]) {
    const who = [
      "--username",
      name,
      "--email",
      `${name}@example.com`,
      `--admin=${name !== "outsider"}`,
      "--random-password"
    ]
    const { stdout } = await gitea("admin", "user", "create", ...who, "--must-change-password=false", "--access-token")
    tokens[name] = /[0-9a-f]{40}/.exec(stdout)[0]
  }
  const server = spawn(findOnPath("gitea"), ["--config", config, "web"], { ...options, stdio: "ignore" })
  const ended = once(server, "exit")
  const stop = async () => {
    server.kill("SIGKILL")
    await ended
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }

  const api = async (who, method, path, body) => {
    const headers = { authorization: `token ${tokens[who]}`, "content-type": "application/json" }
    const response = await fetch(`${url}/api/v1/${path}`, { method, headers, body: body && JSON.stringify(body) })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`)
    return text && JSON.parse(text)
  }
  const eventually = (action) => vi.waitFor(action, { timeout: 60_000, interval: 200 })
  await eventually(() => api("team", "GET", "version")).catch(async (error) => {
    await stop()
    throw error
  })

  const repository = async (name) => {
    await api("team", "POST", "user/repos", { name, private: true, default_branch: "main" })
    const asReviewer = (method, path, body) => api("reviewer", method, `repos/team/${name}/${path}`, body)
    return {
      address: `${url.replace("//", `//team:${tokens.team}@`)}/team/${name}.git`,
      fork: async () => {
        await asReviewer("POST", "forks", {})
        return `${url.replace("//", `//reviewer:${tokens.reviewer}@`)}/reviewer/${name}.git`
      },
      /** Anyone may read the repository, and so open an issue. */
      issue: async (title, body, label, isByOutsider) => {
        const path = `repos/team/${name}`
        await api("team", "PATCH", path, { private: false })
        const { number } = await api(isByOutsider ? "outsider" : "team", "POST", `${path}/issues`, { title, body })
        const known = (await api("team", "GET", `${path}/labels`)).find((one) => one.name === label)
        const { id } = known ?? (await api("team", "POST", `${path}/labels`, { name: label, color: "#000000" }))
        await api("team", "POST", `${path}/issues/${number}/labels`, { labels: [id] })
      },
      issueNumber: (number) => asReviewer("GET", `issues/${number}`),
      protect: async (rules) => {
        await api("team", "PUT", `repos/team/${name}/collaborators/reviewer`, { permission: "write" })
        await asReviewer("DELETE", "branch_protections/main").catch(() => {})
        await asReviewer("POST", "branch_protections", { rule_name: "main", ...rules })
      },
      approve: (number) => asReviewer("POST", `pulls/${number}/reviews`, { event: "APPROVED" }),
      pull: (number) => asReviewer("GET", `pulls/${number}`),
      edit: (number, changes) => asReviewer("PATCH", `pulls/${number}`, changes),
      comment: (number, body) => asReviewer("POST", `issues/${number}/comments`, { body }),
      review: (number, body, path, line, remark) =>
        asReviewer("POST", `pulls/${number}/reviews`, {
          event: "REQUEST_CHANGES",
          body,
          comments: [{ path, new_position: line, body: remark }]
        }),
      check: (commit, context, state, description) =>
        asReviewer("POST", `statuses/${commit}`, { context, state, description }),
      /** Gitea refuses until it has looked for conflicts. Gives the commit that it merged as. */
      merge: async (number, style) => {
        await eventually(() =>
          asReviewer("POST", `pulls/${number}/merge`, { Do: style, delete_branch_after_merge: true })
        )
        return (await asReviewer("GET", `pulls/${number}`)).merge_commit_sha
      }
    }
  }
  return { url, token: tokens.team, repository, eventually, stop }
}
