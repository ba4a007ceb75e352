/** What `merge --expect` takes: a session's commit, and after a dot a digest of all else that its review showed. */
import { Either } from "effect"
import { BadUsage } from "./errors/index.ts"
import { fingerprint } from "./naming.ts"

interface Reviewed {
  readonly branch: string
  readonly head: string
  readonly commits: ReadonlyArray<{ readonly id: string }>
  readonly inherited: ReadonlyArray<{ readonly id: string }>
  readonly files: ReadonlyArray<object>
}

/** The target's own commit is left out, so work that lands there meanwhile spoils a review only if it changes the result. */
export const reviewToken = ({ branch, head, commits, inherited, files }: Reviewed, note: string | null) => {
  const shown = [branch, commits.map(({ id }) => id), inherited.map(({ id }) => id), files, note]
  return `${head.slice(0, 12)}.${fingerprint(JSON.stringify(shown)).slice(-8)}`
}

/** Reads the value of `--expect`. A commit id with no digest pins only the session's commit. */
export const parseExpected = (text: string) => {
  const [, head, digest] = /^([0-9a-f]{7,64})(\.[0-9a-z]+)?$/.exec(text.toLowerCase()) ?? []
  return head === undefined
    ? Either.left(
        new BadUsage({ detail: "--expect takes what review printed, or at least the first 7 digits of a commit's id" })
      )
    : Either.right({ head, token: digest === undefined ? null : head.slice(0, 12) + digest })
}
