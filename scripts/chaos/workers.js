/** The scripts that the model plays in a chaos run, and what the workers are known to have made. */
import { setTimeout as pause } from "node:timers/promises"
import { reviewRequest } from "../../src/domain/review-text.ts"

export const turnWeights = {
  ...{ commit: 10, dawdle: 6, forget: 2, fail: 1, limited: 4, silent: 1, hang: 2, meddle: 1 },
  ...{ break: 2, claim: 3, conflict: 3, borrow: 1, rebase: 4, stash: 2, shelve: 1, wreck: 2 }
}

export const marksIn = (text) => new Set(text.match(/work-\d+-\d+/g))

export const scriptWorkers = (world, tally) => {
  const [made, forfeited] = [new Set(), new Set()]
  const madeIn = (conversation) => [...conversation.matchAll(/^made (work-\d+-\d+)$/gm)].map(([, mark]) => mark)
  const work = (action, n) => () => {
    tally(`worker: ${action}`)
    return { run: `sh work.sh ${action} ${n}` }
  }
  const declare = (conversation) => {
    for (const mark of madeIn(conversation)) made.add(mark)
    return { spex: "session done --propose merge --note done" }
  }

  /** A worker that wrecks its git folder gives up what has not reached the user's repository, and nothing else. */
  const wreck = (n) => async (conversation) => {
    const fetched = marksIn(await world.sh("git log --branches --format=%s"))
    for (const mark of madeIn(conversation)) if (!fetched.has(mark)) forfeited.add(mark)
    return work("wreck", n)()
  }

  const scriptFor = (turn, n) =>
    ({
      dawdle: [() => pause(1500).then(work("commit", n)), declare],
      forget: [],
      silent: [() => new Promise(() => {})],
      fail: [{ fail: true }],
      limited: [{ fail: { status: 429, type: "rate_limit_error" } }],
      wreck: [work("commit", n), wreck(n), declare]
    })[turn] ?? [work(turn, n), declare]

  const carryOn = (conversation) => {
    tally("worker: retried")
    return work("commit", 0)(conversation)
  }
  world.model.on("was cut short", [carryOn, declare])
  world.model.on("it conflicts with", [work("resolve", 0), declare])
  world.model.on("fix the cause, commit", [work("mend", 0), declare])
  world.model.on("a reviewer asked for changes", [work("revise", 0), declare])
  world.model.on("You are taking this task over", [work("commit", 0), declare])

  let reviews = 0
  const review = (conversation) => {
    if (++reviews % 5 === 0) return { say: "I give no verdict." }
    return { spex: `session verdict ${/\+\+\+ b\/\S+\.veto/.test(conversation) ? "revise" : "approve"} --note Read.` }
  }
  world.model.on(reviewRequest, [review])

  return {
    /** Gives a message that makes a worker take this kind of turn. */
    message: (turn, n) => {
      world.model.on(`Message ${n}.`, scriptFor(turn, n))
      return `Message ${n}.`
    },
    owed: () => [...made].filter((mark) => !forfeited.has(mark))
  }
}
