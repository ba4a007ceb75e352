// As much of GitHub's REST API as pull requests need, over a bare repository. The real `gh` reaches it through a socket
// file, which its configuration can name, so nothing leaves this machine.
import { execFileSync } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, writeFileSync } from "node:fs"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"

const host = "github.test"
const token = "ghp_standInToken0123456789"

export const startGitHub = async (folder) => {
  const [address, socket] = [`${folder}/team/project.git`, `${folder}/github.sock`]
  const git = (...args) => execFileSync("git", ["--git-dir", address, ...args], { encoding: "utf8" }).trim()
  for (const path of [address, `${folder}/gh`]) mkdirSync(path, { recursive: true })
  git("init", "-q", "--bare", "--initial-branch=main")
  writeFileSync(`${folder}/gh/config.yml`, `version: "1"\nhttp_unix_socket: ${socket}\n`)

  const [pulls, runs, statuses] = [[], [], []]
  let clock = 0
  const remark = (fields) => {
    const at = new Date(++clock * 1000).toISOString()
    return { id: clock, user: { login: "reviewer" }, created_at: at, submitted_at: at, ...fields }
  }
  const tipOf = (branch) => git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`)
  const shown = ({ number, title, body, draft, branch, base, mergedAs }) => ({
    ...{ number, title, body: body || null, draft, html_url: `https://${host}/team/project/pull/${number}` },
    ...{ state: mergedAs ? "closed" : "open", merged_at: mergedAs ? "2020-01-01T00:00:00Z" : null },
    merge_commit_sha: mergedAs ?? "f".repeat(40),
    base: { ref: base },
    head: { ref: branch, sha: tipOf(branch), repo: { owner: { login: "team" } } }
  })
  const openFrom = (head) => pulls.filter(({ branch, mergedAs }) => `team:${branch}` === head && !mergedAs)

  const answer = (method, { pathname, searchParams: query }, body) => {
    const [kind, key, list] = pathname.replace("/api/v3/repos/team/project/", "").split("/")
    const page = (items) => items.slice(2 * (query.get("page") - 1), 2 * query.get("page"))
    const ofCommit = (items) => page(items.filter(({ commit }) => commit === key))
    if (kind === "commits")
      return [200, list === "status" ? { statuses: ofCommit(statuses) } : { check_runs: ofCommit(runs) }]
    if (kind === "pulls" && key === undefined) {
      if (method === "GET") return [200, openFrom(query.get("head")).map(shown)]
      const branch = body.head.replace("team:", "")
      if (tipOf(branch) === "" || openFrom(body.head).length > 0) {
        return [422, { message: "Validation Failed", errors: [{ resource: "PullRequest", code: "invalid" }] }]
      }
      pulls.push({ ...body, branch, number: pulls.length + 1, issues: [], reviews: [], comments: [] })
      return [201, shown(pulls.at(-1))]
    }
    const pull = pulls[key - 1]
    if (pull === undefined) return [404, { message: "Not Found" }]
    if (list === undefined) return [200, shown(Object.assign(pull, body))]
    if (list !== "commits") return [200, page(pull[kind === "issues" ? kind : list])]
    return [
      200,
      page(
        git("rev-list", "--reverse", `${pull.base}..${pull.branch}`)
          .split("\n")
          .map((sha) => ({ sha }))
      )
    ]
  }

  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "{}")
    const [status, json] =
      request.headers.authorization === `token ${token}`
        ? answer(request.method, new URL(request.url, `https://${host}`), body)
        : [401, { message: "Bad credentials" }]
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json))
  }).listen(socket)
  await once(server, "listening")

  return {
    url: `https://${host}`,
    address,
    token,
    env: { GH_CONFIG_DIR: `${folder}/gh`, GH_ENTERPRISE_TOKEN: token, GH_TELEMETRY: "false" },
    pulls,
    comment: (number, body) => pulls[number - 1].issues.push(remark({ body })),
    review: (number, body, path, line, onLine) => {
      pulls[number - 1].reviews.push(
        remark({ body, state: "CHANGES_REQUESTED" }),
        remark({ body: "Unsent", state: "PENDING" })
      )
      pulls[number - 1].comments.push(remark({ body: onLine, path, line }))
    },
    /** A failure is reported as Actions does, and the others as older services do. */
    check: (commit, name, state, description) =>
      state === "failure"
        ? runs.push({ commit, name, conclusion: state, html_url: null, output: { title: description, summary: null } })
        : statuses.push({ commit, context: name, state, description, target_url: null }),
    merge: (number) => Object.assign(pulls[number - 1], { mergedAs: "a".repeat(40) }).mergedAs,
    stop: () => once(server.close(), "close")
  }
}
