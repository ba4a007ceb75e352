/** GitHub, through the user's own `gh`, which keeps the login to itself. */
import { Effect, Schema } from "effect"
import { CommandMissing, ForgeLoginNeeded } from "../../domain/errors/index.ts"
import type { ForgeRepository } from "../../domain/forge-address.ts"
import type { Check } from "../../domain/pull-request.ts"
import type { PullRequests } from "../../services/index.ts"
import { forgeTokens, neutralEnvironment } from "../node/environment.ts"
import { run } from "../node/run.ts"
import { findOnPath } from "../process/processes.ts"
import {
  apiOf,
  checkFrom,
  checkState,
  commentFrom,
  inOrder,
  isSubmitted,
  MaybeNumber,
  MaybeText,
  Pull,
  pullFrom,
  Remark,
  Review,
  reviewFrom,
  Status,
  Text,
  type Transport
} from "./api.ts"

/** The user's own values for these variables would colour the JSON, or add a trace of each request to an error. */
const plainOutput = { GH_DEBUG: "", DEBUG: "", GH_FORCE_TTY: "", CLICOLOR_FORCE: "0", GH_NO_UPDATE_NOTIFIER: "1" }

const needsLogin = 4

const throughGh = (gh: string, url: string): Transport => {
  const host = url.replace(/^\w+:\/\/|\/.*$/g, "")
  const login = `Run "gh auth login --hostname ${host}"`
  return {
    login,
    send: (method, path, json) =>
      Effect.gen(function* () {
        const argv = [gh, "api", "--hostname", host, "--include", "--method", method, path]
        const env = neutralEnvironment({ ...forgeTokens(), ...plainOutput })
        const { exitCode, stdout, stderr } = yield* Effect.mapError(
          run([...argv, ...(json === undefined ? [] : ["--input", "-"])], { cwd: "/", env, input: json ?? "" }),
          ({ message }) => message
        )
        if (exitCode === needsLogin) return yield* new ForgeLoginNeeded({ url, detail: "gh has no login", login })
        const [, status, text = ""] = /^HTTP\/\S+ (\d+).*?\r?\n\r?\n(.*)$/s.exec(stdout) ?? []
        return status === undefined ? yield* Effect.fail(stderr.trim()) : { status: Number(status), text }
      })
  }
}

const CheckRuns = Schema.Struct({
  check_runs: Schema.Array(
    Schema.Struct({
      name: Text,
      conclusion: MaybeText,
      html_url: MaybeText,
      output: Schema.Struct({ title: MaybeText, summary: MaybeText })
    })
  )
})

const Statuses = Schema.Struct({ statuses: Schema.Array(Schema.Struct({ ...Status.fields, state: Text })) })

const LineComment = Schema.Struct({ ...Remark.fields, path: Text, line: MaybeNumber, original_line: MaybeNumber })

export const gitHub = (repository: ForgeRepository) =>
  Effect.gen(function* () {
    const gh = findOnPath("gh") ?? (yield* new CommandMissing({ command: "gh" }))
    const { call, pages, list, commits } = apiOf(repository, throughGh(gh, repository.url))
    const pull = (method: string, path: string, body?: object) => Effect.map(call(Pull, method, path, body), pullFrom)

    return {
      findOpen: ({ owner, branch }) =>
        Effect.map(
          call(Schema.Array(Pull), "GET", `pulls?state=open&head=${encodeURIComponent(`${owner}:${branch}`)}`),
          (found) => found.filter(({ head }) => head.ref === branch).map(pullFrom)[0] ?? null
        ),
      open: ({ owner, branch }, text, draft) => pull("POST", "pulls", { ...text, head: `${owner}:${branch}`, draft }),
      update: ({ number }, changes) => pull("PATCH", `pulls/${number}`, changes),
      read: (number) => pull("GET", `pulls/${number}`),
      commits,
      feedback: ({ number, head }) =>
        Effect.gen(function* () {
          const [runs, statuses, remarks, reviews, onLines] = yield* Effect.all(
            [
              pages(CheckRuns, `commits/${head}/check-runs`, (page) => page.check_runs),
              pages(Statuses, `commits/${head}/status`, (page) => page.statuses),
              list(Remark, `issues/${number}/comments`),
              list(Review, `pulls/${number}/reviews`),
              list(LineComment, `pulls/${number}/comments`)
            ],
            { concurrency: "unbounded" }
          )
          const checks = runs.map(
            ({ name, conclusion, html_url, output }): Check => ({
              name,
              state: checkState(conclusion ?? "pending"),
              summary: [output.title, output.summary].filter(Boolean).join("\n"),
              url: html_url ?? null
            })
          )
          return {
            checks: [...checks, ...statuses.map((status) => checkFrom(status, status.state))],
            comments: inOrder([
              ...remarks.map((remark) => commentFrom("comment", remark)),
              ...reviews.filter(isSubmitted).map(reviewFrom),
              ...onLines.map((one) =>
                commentFrom("line", one, { path: one.path, line: one.line ?? one.original_line ?? null })
              )
            ])
          }
        })
    } satisfies PullRequests
  })
