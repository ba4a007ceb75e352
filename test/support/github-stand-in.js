// As much of GitHub's REST API as pull requests need, over a bare repository. The real `gh` reaches it through a socket
// file, which its configuration can name, so nothing leaves this machine. Its replies have only fields of GitHub's published
// OpenAPI description and GraphQL schema, with their types.
import { execFileSync } from "node:child_process"
import { createHash } from "node:crypto"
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

  const [pulls, runs, statuses, issues, requests] = [[], [], [], [], []]
  /** What a test may change. `state` and `review` are GraphQL's `mergeStateStatus` and `reviewDecision`. */
  const rules = { state: "CLEAN", review: null, hasQueue: false, isRenamed: false, isFineGrained: false, limitedFor: 0 }
  let clock = 0
  const remark = (fields) => {
    const at = new Date(++clock * 1000).toISOString()
    return { id: clock, user: { login: "reviewer" }, [fields.state ? "submitted_at" : "created_at"]: at, ...fields }
  }
  const tipOf = (branch) => git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`)
  const shown = ({ number, title, body, draft, branch, base, mergedAs }) => ({
    ...{ number, title, body: body || null, draft, html_url: `https://${host}/team/project/pull/${number}` },
    ...{ state: mergedAs ? "closed" : "open", merged_at: mergedAs ? "2020-01-01T00:00:00Z" : null },
    merge_commit_sha: mergedAs ?? "f".repeat(40),
    mergeable: mergedAs ? null : rules.state !== "DIRTY",
    base: { ref: base },
    head: { ref: branch, sha: tipOf(branch), repo: { owner: { login: "team" } } }
  })
  const openFrom = (head) => pulls.filter(({ branch, mergedAs }) => `team:${branch}` === head && !mergedAs)

  const graphql = ({ query, variables: { number, input } }) => {
    const pull = pulls[(number ?? (input.pullRequestId ?? input.id).slice(3)) - 1]
    const [, mutation] = /^mutation.*?\{ (\w+)/s.exec(query) ?? []
    if (mutation === undefined) {
      const pullRequest = {
        ...{ id: `PR_${number}`, mergeStateStatus: rules.state, reviewDecision: rules.review },
        ...{ isMergeQueueEnabled: rules.hasQueue, isInMergeQueue: pull.isQueued ?? false },
        autoMergeRequest: pull.isArmed ? { enabledAt: "2020-01-01T00:00:00Z" } : null
      }
      return { data: { repository: { autoMergeAllowed: true, viewerDefaultMergeMethod: "SQUASH", pullRequest } } }
    }
    if ((input.expectedHeadOid ?? tipOf(pull.branch)) !== tipOf(pull.branch)) {
      return {
        data: { [mutation]: null },
        errors: [{ type: "UNPROCESSABLE", message: "Expected head oid does not match" }]
      }
    }
    // Like an administrator's, this merge goes through whatever the rules say.
    const changes = {
      mergePullRequest: { mergedAs: tipOf(pull.branch) },
      enablePullRequestAutoMerge: { isArmed: true },
      disablePullRequestAutoMerge: { isArmed: false },
      enqueuePullRequest: { isQueued: true },
      dequeuePullRequest: { isQueued: false }
    }
    Object.assign(pull, changes[mutation])
    return { data: { [mutation]: { clientMutationId: null } } }
  }

  const answer = (method, { pathname, search, searchParams: query }, body) => {
    if (rules.limitedFor > 0)
      return [429, { message: "You have exceeded a secondary rate limit." }, { "retry-after": rules.limitedFor }]
    if (pathname === "/api/graphql") return [200, graphql(body)]
    const below = pathname.replace(/^\/api\/v3\/(repos\/team\/project|repositories\/7)\//, "")
    if (rules.isRenamed && pathname.includes("/repos/")) {
      const location = `https://${host}/api/v3/repositories/7/${below}${search}`
      return [method === "GET" ? 301 : 307, { message: "Moved Permanently", url: location }, { location }]
    }
    const [kind, key, list] = below.split("/")
    const page = (items) => items.slice(2 * (query.get("page") - 1), 2 * query.get("page"))
    const counted = (name, items) => [200, { total_count: items.length, [name]: page(items) }]
    const ofCommit = (items, wanted = key) => items.flatMap(({ commit, ...item }) => (commit === wanted ? [item] : []))
    if (list === "check-runs" && rules.isFineGrained)
      return [403, { message: "Resource not accessible by personal access token" }]
    if (kind === "commits")
      return list === "status"
        ? counted("statuses", ofCommit(statuses))
        : counted(
            "check_runs",
            ofCommit(runs).map(({ run }) => run)
          )
    if (below === "actions/runs")
      return counted(
        "workflow_runs",
        ofCommit(runs, query.get("head_sha")).map(({ workflow }) => workflow)
      )
    if (kind === "check-runs") return [200, runs[key - 1].annotations]
    if (kind === "actions") return [302, "", { location: `https://${host}/logs/${list}` }]
    if (pathname.startsWith("/logs/")) return [200, runs[pathname.slice(6) - 1].log]
    if (below === "issues") return [200, page(issues.filter(({ labels }) => labels[0].name === query.get("labels")))]
    if (kind === "pulls" && key === undefined) {
      if (method === "GET")
        return [200, openFrom(query.get("head")).map((pull) => ({ ...shown(pull), mergeable: undefined }))]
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
    const [status, json, headers] =
      request.headers.authorization === `token ${token}`
        ? answer(request.method, new URL(request.url, `https://${host}`), body)
        : [401, { message: "Bad credentials" }]
    const [reply, type] = typeof json === "string" ? [json, "text/plain"] : [JSON.stringify(json), "application/json"]
    const etag = `W/"${createHash("sha1").update(reply).digest("hex")}"`
    const isKnown = status === 200 && request.headers["if-none-match"] === etag
    const {
      method,
      url,
      headers: { "x-github-api-version": version }
    } = request
    requests.push({ method, url, version, body, reply: json, status: isKnown ? 304 : status })
    response
      .writeHead(isKnown ? 304 : status, { "content-type": type, etag, ...headers })
      .end(isKnown ? undefined : reply)
  }).listen(socket)
  await once(server, "listening")

  const job = (commit, name, conclusion, { workflow = 1, annotations = [], log = "" } = {}) => {
    const id = runs.length + 1
    const output = { title: null, summary: null, annotations_count: annotations.length }
    runs.push({
      ...{ commit, annotations, log, workflow: { check_suite_id: id, workflow_id: workflow, event: "pull_request" } },
      run: { id, name, conclusion, html_url: null, output, app: { slug: "github-actions" }, check_suite: { id } }
    })
  }

  return {
    url: `https://${host}`,
    address,
    token,
    env: { GH_CONFIG_DIR: `${folder}/gh`, GH_ENTERPRISE_TOKEN: token, GH_TELEMETRY: "false" },
    ...{ pulls, rules, requests },
    issue: (title, body, label, isByOutsider) =>
      issues.unshift({
        ...{
          number: issues.length + 101,
          html_url: `https://${host}/team/project/issues/${issues.length + 101}`,
          title,
          body
        },
        ...{
          user: { login: "someone" },
          author_association: isByOutsider ? "CONTRIBUTOR" : "MEMBER",
          labels: [{ name: label }]
        }
      }),
    /** A job of Actions, which leaves `output` null. */
    job,
    comment: (number, body) => pulls[number - 1].issues.push(remark({ body })),
    review: (number, body, path, line, onLine) => {
      pulls[number - 1].reviews.push(
        remark({ body, state: "CHANGES_REQUESTED" }),
        remark({ body: "Unsent", state: "PENDING" })
      )
      pulls[number - 1].comments.push(remark({ body: onLine, path, line }))
    },
    check: (commit, context, state, description) =>
      statuses.push({ commit, context, state, description, target_url: null }),
    merge: (number) => Object.assign(pulls[number - 1], { mergedAs: "a".repeat(40) }).mergedAs,
    stop: () => once(server.close(), "close")
  }
}
