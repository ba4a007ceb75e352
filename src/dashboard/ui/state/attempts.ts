/**
 * A command, from its submission until its outcome is known. Submitting hands its drafts over and leaves empty ones, and a
 * refusal gives them back. An attempt is kept with the drafts, so a reload loses neither its key nor its text.
 */
import type { Problem } from "../../protocol.ts"
import { call, sleep, unreachable } from "./api.ts"
import { live } from "./live.ts"
import { draftOf, draftsUnder, setDraft } from "./storage.ts"

/** Drafts, each as its name and its text. */
type Handed = ReadonlyArray<readonly [string, string]>

export interface Attempt {
  /** Its idempotency key, which becomes its job's id. */
  readonly id: string
  readonly slot: string
  readonly handed: Handed
}

export const attempts = () => draftsUnder<Attempt>("attempt.").map(({ value }) => value)

const isOpen = ({ id }: Attempt) => draftOf(`attempt.${id}`) !== ""

/** Why a slot's latest attempt has no job: it was refused, or the dashboard is not answering. */
export const troubleOf = (slot: string): Problem | null => JSON.parse(draftOf(`trouble.${slot}`) || "null")
export const setTrouble = (slot: string, problem: Problem | null) =>
  setDraft(`trouble.${slot}`, problem ? JSON.stringify(problem) : "")

/** Refused drafts that could not go back without taking the place of newer ones. */
export const setAside = (slot: string) => draftsUnder<Handed>(`aside.${slot}/`)

const take = (names: ReadonlyArray<string>): Handed =>
  names.map((name) => {
    const text = draftOf(name)
    setDraft(name, "")
    return [name, text]
  })

const isBlank = (handed: Handed) => handed.every(([, text]) => text === "")

/** Puts drafts that were set aside back, and sets aside whatever was in their place. */
export const swapBack = (name: string, handed: Handed) => {
  const newer = take(handed.map(([draft]) => draft))
  for (const [draft, text] of handed) setDraft(draft, text)
  setDraft(name, isBlank(newer) ? "" : JSON.stringify(newer))
}

const end = (attempt: Attempt, wasRefused: boolean) => {
  const { id, slot, handed } = attempt
  if (!isOpen(attempt)) return
  setDraft(`attempt.${id}`, "")
  if (!wasRefused || isBlank(handed)) return
  if (handed.every(([name]) => draftOf(name) === "")) for (const [name, text] of handed) setDraft(name, text)
  else setDraft(`aside.${slot}/${id}`, JSON.stringify(handed))
}

const jobOf = ({ id }: Attempt) => live.get().board?.jobs.find((job) => job.id === id)

const neverArrived: Problem = { tag: "NotSent", message: "It never reached the dashboard, so nothing was done." }

/** A request is repeated this often. After that it would come as a surprise, and the page only asks what became of it. */
const tries = 10

/** The server starts one job for each key, so a request whose answer was lost can safely be made again. */
const pursue = async (attempt: Attempt, request: { readonly route: string; readonly body: object } | null) => {
  const { id, slot } = attempt
  for (let round = 0; isOpen(attempt) && !jobOf(attempt); round++) {
    const isRepeated = request !== null && round < tries
    const { error } = await (isRepeated
      ? call(request.route, request.body, { "idempotency-key": id })
      : call(`/jobs/${id}`))
    // A later run of the dashboard refuses the token, which says nothing of what the earlier run did.
    const isUnknown = error === unreachable || (error?.tag === "Unauthorized" && (round > 0 || request === null))
    if (!isOpen(attempt)) return
    if (draftOf(`job.${slot}`) === id)
      setTrouble(slot, isUnknown ? unreachable : error ? (isRepeated ? error : neverArrived) : null)
    if (!isUnknown) return error && end(attempt, true)
    await sleep(1000)
  }
}

export const submit = (slot: string, route: string, body: object, used: ReadonlyArray<string>) => {
  // The body may hold a secret answer, and so is not kept.
  const attempt = { id: crypto.randomUUID(), slot, handed: used.map((name) => [name, draftOf(name)] as const) }
  setDraft(`attempt.${attempt.id}`, JSON.stringify(attempt))
  take(used)
  setDraft(`job.${slot}`, attempt.id)
  setTrouble(slot, null)
  void pursue(attempt, { route, body })
}

export const startAttempts = () => {
  // A request that the last page made may still be on its way.
  for (const attempt of attempts()) void sleep(2000).then(() => pursue(attempt, null))
  live.watch(() => {
    for (const attempt of attempts()) {
      const job = jobOf(attempt)
      if (job && draftOf(`job.${attempt.slot}`) === job.id && troubleOf(attempt.slot)) setTrouble(attempt.slot, null)
      if (job?.outcome) end(attempt, job.outcome.error !== undefined)
    }
  })
}
