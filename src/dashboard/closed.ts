/** Closed sessions, as the page asks for them. */
import { Effect } from "effect"
import { clip } from "../domain/naming.ts"
import { logOf } from "../domain/record/timeline.ts"
import { closedConversation, closedHistory, closedSession, listClosed } from "../programs/observe/closed.ts"
import { Archive, logFailureAs } from "../services/index.ts"

const holdsAll = (texts: ReadonlyArray<string | null>, words: ReadonlyArray<string>) => {
  const text = texts.join("\n").toLowerCase()
  return words.every((word) => text.includes(word))
}

/** Those that have every word of the search among their facts, in their conversation, or in what their agent said and did. */
export const searchClosed = (search = "") =>
  Effect.gen(function* () {
    const [{ sessions }, archive] = yield* Effect.all([listClosed, Archive])
    const words = search.toLowerCase().split(/\s+/)
    return yield* Effect.filter(sessions, ({ id, title, note, branch, node, harness, landed }) => {
      const facts = [id, title, note, branch, node && `#${node}`, harness, landed]
      if (holdsAll(facts, words)) return Effect.succeed(true)
      return Effect.gen(function* () {
        const events = logOf(yield* archive.timeline(id))
        const told = [...facts, ...events.map((event) => (event.type === "status" ? event.note : event.text))]
        return (
          holdsAll(told, words) || holdsAll([...told, ...(yield* closedHistory(id)).map(({ text }) => text)], words)
        )
      }).pipe(logFailureAs("Searching a closed session", false))
    })
  })

const stepsShown = 500

export const closedInFull = (selector: string) =>
  Effect.gen(function* () {
    const session = yield* closedSession(selector)
    const history = yield* closedHistory(session.id)
    return {
      session,
      events: yield* closedConversation(session.id),
      entries: history
        .slice(-stepsShown)
        .map((one) => ({ ...one, text: clip(one.text, 4000), detail: one.detail && clip(one.detail, 4000) })),
      entriesLeftOut: Math.max(0, history.length - stepsShown)
    }
  })
