/** Merging on GitHub. Only its GraphQL API has auto-merge and the merge queue. */

import { Effect, Either, Schema } from "effect"
import { decoder } from "../../domain/decode.ts"
import { ForgeFailed } from "../../domain/errors/index.ts"
import type { ForgeRepository } from "../../domain/forge-address.ts"
import type { MergeAnswer } from "../../domain/pull-request.ts"
import type { PullRequests } from "../../services/index.ts"
import type { Api } from "./api.ts"
import { MaybeText, Text } from "./replies.ts"

export const queries = {
  standing: `query ($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {
    autoMergeAllowed viewerDefaultMergeMethod
    pullRequest(number: $number) {
      id mergeStateStatus reviewDecision isMergeQueueEnabled isInMergeQueue autoMergeRequest { enabledAt }
    } } }`,
  merge: `mutation ($input: MergePullRequestInput!) { mergePullRequest(input: $input) { clientMutationId } }`,
  arm: `mutation ($input: EnablePullRequestAutoMergeInput!) { enablePullRequestAutoMerge(input: $input) { clientMutationId } }`,
  disarm: `mutation ($input: DisablePullRequestAutoMergeInput!) { disablePullRequestAutoMerge(input: $input) { clientMutationId } }`,
  enqueue: `mutation ($input: EnqueuePullRequestInput!) { enqueuePullRequest(input: $input) { clientMutationId } }`,
  dequeue: `mutation ($input: DequeuePullRequestInput!) { dequeuePullRequest(input: $input) { clientMutationId } }`
}

const Answer = Schema.Struct({
  data: Schema.optional(Schema.Unknown),
  errors: Schema.optional(Schema.Array(Schema.Struct({ message: Text, type: MaybeText })))
})

const decodeStanding = decoder(
  Schema.Struct({
    repository: Schema.Struct({
      autoMergeAllowed: Schema.Boolean,
      viewerDefaultMergeMethod: Text,
      pullRequest: Schema.Struct({
        ...{ id: Text, mergeStateStatus: Text, reviewDecision: MaybeText },
        ...{ isMergeQueueEnabled: Schema.Boolean, isInMergeQueue: Schema.Boolean, autoMergeRequest: Schema.Unknown }
      })
    })
  })
)

export const mergingThrough = ({ read }: Api, { url, owner, name }: ForgeRepository) => {
  const failed = (detail: string) => new ForgeFailed({ url, request: "POST graphql", detail })

  /** A refusal comes with HTTP 200, and is given here as `refusal`. */
  const ask = (query: keyof typeof queries, variables: object) =>
    Effect.flatMap(read(Answer, "POST", "graphql", { query: queries[query], variables }), ({ data, errors = [] }) => {
      const refusal = errors.map(({ message }) => message).join(" ")
      return errors.some(({ type }) => type?.startsWith("RATE_LIMIT"))
        ? failed(refusal)
        : Effect.succeed({ data, refusal })
    })

  const standingOf = (number: number) =>
    Effect.flatMap(ask("standing", { owner, name, number }), ({ data, refusal }) =>
      Either.mapBoth(decodeStanding(data), {
        onLeft: (detail) => failed(refusal || detail),
        onRight: ({ repository }) => repository
      })
    )

  const merge: PullRequests["merge"] = ({ number, head: expectedHeadOid }, wasArmed) =>
    Effect.gen(function* () {
      const { autoMergeAllowed, viewerDefaultMergeMethod: mergeMethod, pullRequest: pull } = yield* standingOf(number)
      const { id: pullRequestId, mergeStateStatus: state, isMergeQueueEnabled: hasQueue } = pull
      const attempt = (query: keyof typeof queries, done: MergeAnswer) => {
        const input = { pullRequestId, expectedHeadOid, ...(!hasQueue && { mergeMethod }) }
        return Effect.map(ask(query, { input }), ({ refusal }): MergeAnswer => {
          if (/try the merge again/i.test(refusal)) return { kind: "later" }
          return refusal === "" ? done : { kind: "refused", detail: refusal }
        })
      }
      const inQueue = { kind: "needs", what: "queue", isArmed: true } as const
      if (pull.isInMergeQueue) return inQueue
      if (state === "UNKNOWN") return { kind: "later" } as const
      if (state === "DIRTY" || (state === "BEHIND" && !hasQueue)) return { kind: "outdated" } as const
      const isArmed = pull.autoMergeRequest !== null
      if (wasArmed && !isArmed)
        return { kind: "refused", detail: "it was taken out of auto-merge or the merge queue" } as const
      // An administrator's merge would go round the rules, so nothing that is blocked is ever tried.
      if (state !== "BLOCKED")
        return yield* hasQueue ? attempt("enqueue", inQueue) : attempt("merge", { kind: "merged" })
      const needsReview = pull.reviewDecision === "REVIEW_REQUIRED" || pull.reviewDecision === "CHANGES_REQUESTED"
      const waits = {
        kind: "needs",
        what: needsReview ? "review" : "checks",
        isArmed: isArmed || autoMergeAllowed
      } as const
      return isArmed || !autoMergeAllowed ? waits : yield* attempt("arm", waits)
    })

  const disarm: PullRequests["disarm"] = (number) =>
    Effect.gen(function* () {
      const { id, isInMergeQueue, autoMergeRequest } = (yield* standingOf(number)).pullRequest
      const answers = [
        ...(isInMergeQueue ? [yield* ask("dequeue", { input: { id } })] : []),
        ...(autoMergeRequest === null ? [] : [yield* ask("disarm", { input: { pullRequestId: id } })])
      ]
      for (const { refusal } of answers) if (refusal !== "") yield* failed(refusal)
    })

  return { merge, disarm }
}
