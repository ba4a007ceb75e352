/** A commit's check runs and statuses on GitHub. */

import { Effect, Schema } from "effect"
import { clip } from "../../domain/naming.ts"
import type { Check } from "../../domain/pull-request.ts"
import type { Api } from "./api.ts"
import { unlessRefused } from "./api.ts"
import { checkFrom, checkState, endOfLog, MaybeNumber, MaybeText, Status, Text } from "./replies.ts"

const Id = Schema.Struct({ id: Schema.Number })

const Run = Schema.Struct({
  ...{ id: Schema.Number, name: Text, conclusion: MaybeText, html_url: MaybeText },
  app: Schema.NullOr(Schema.Struct({ slug: MaybeText })),
  check_suite: Schema.NullOr(Id),
  output: Schema.Struct({ title: MaybeText, summary: MaybeText, annotations_count: Schema.Number })
})
type Run = typeof Run.Type

const Runs = Schema.Struct({ total_count: Schema.Number, check_runs: Schema.Array(Run) })
const Statuses = Schema.Struct({
  total_count: Schema.Number,
  statuses: Schema.Array(Schema.Struct({ ...Status.fields, state: Text }))
})
const Workflows = Schema.Struct({
  total_count: Schema.Number,
  workflow_runs: Schema.Array(Schema.Struct({ check_suite_id: MaybeNumber, workflow_id: Schema.Number, event: Text }))
})
const Annotation = Schema.Struct({
  path: Text,
  start_line: Schema.Number,
  annotation_level: MaybeText,
  message: MaybeText
})

const mostAnnotations = 30

const unreadable: Check = {
  name: "Check runs",
  state: "unknown",
  summary: "This token may not read them, as no fine-grained token may. Log gh in another way to see them.",
  url: null
}

export const checksThrough = ({ call, text, pages }: Api) => {
  /** A workflow that runs again gives its jobs new runs under the same names. So do two workflows that share a name. */
  const latestOf = (commit: string, runs: ReadonlyArray<Run>) =>
    Effect.gen(function* () {
      const hasTwins = new Set(runs.map(({ name }) => name)).size < runs.length
      const ask = pages(Workflows, `actions/runs?head_sha=${commit}`, (page) => [page.workflow_runs, page.total_count])
      const workflows = hasTwins ? yield* ask.pipe(unlessRefused([])) : []
      const keyOf = ({ name, app, check_suite }: Run) => {
        const workflow = workflows.find(({ check_suite_id }) => check_suite_id === check_suite?.id)
        return JSON.stringify([name, app?.slug, workflow?.workflow_id, workflow?.event])
      }
      return [...new Map(runs.toSorted((a, b) => a.id - b.id).map((run) => [keyOf(run), run])).values()]
    })

  /** Actions leaves a run's `output` empty. What went wrong is in its annotations, and in the log of the job with its id. */
  const detailsOf = ({ id, app, output }: Run) =>
    Effect.gen(function* () {
      const asked = call(Schema.Array(Annotation), "GET", `check-runs/${id}/annotations?per_page=100`).pipe(
        unlessRefused([])
      )
      const notes = (output.annotations_count === 0 ? [] : yield* asked)
        .toSorted((a, b) => Number(b.annotation_level === "failure") - Number(a.annotation_level === "failure"))
        .slice(0, mostAnnotations)
        .map(({ path, start_line, message }) => `${path}:${start_line}: ${clip(message ?? "", 500)}`)
      const log =
        app?.slug === "github-actions" ? yield* text("GET", `actions/jobs/${id}/logs`).pipe(unlessRefused("")) : ""
      return [...notes, ...(log === "" ? [] : ["Its log ended:", endOfLog(log)])].join("\n")
    })

  const checkOf = (inDetail: boolean) => (run: Run) =>
    Effect.gen(function* () {
      const { name, conclusion, html_url, output } = run
      const state = checkState(conclusion ?? "pending")
      const details = inDetail && state === "failed" ? yield* detailsOf(run) : ""
      const summary = [output.title, output.summary].filter(Boolean).join("\n")
      return { name, state, summary, url: html_url ?? null, ...(details && { details }) } satisfies Check
    })

  return (commit: string, inDetail: boolean) =>
    Effect.gen(function* () {
      const runs = yield* pages(Runs, `commits/${commit}/check-runs`, (page) => [
        page.check_runs,
        page.total_count
      ]).pipe(unlessRefused(null))
      const statuses = yield* pages(Statuses, `commits/${commit}/status`, (page) => [
        page.statuses,
        page.total_count
      ]).pipe(unlessRefused(null))
      return [
        ...(yield* Effect.forEach(yield* latestOf(commit, runs ?? []), checkOf(inDetail))),
        ...(statuses ?? []).map((status) => checkFrom(status, status.state)),
        ...(runs === null || statuses === null ? [unreadable] : [])
      ]
    })
}
