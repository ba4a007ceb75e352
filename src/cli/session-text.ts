import { holdsText } from "../domain/holds/hold.ts"
import type { SessionId } from "../domain/ids.ts"
import { count, shortId } from "../domain/naming.ts"
import { deliveryWords } from "../domain/record/delivery.ts"
import { askCauseOf, phaseWords } from "../domain/record/phase-text.ts"
import type { Shown, Status } from "../domain/record/standing.ts"
import type { TimelineEvent } from "../domain/record/timeline.ts"
import type { SessionView } from "../domain/record/view.ts"
import { awaitedText, waitingByAwaited } from "../domain/record/view.ts"
import { pullRequestLine } from "./pull-request-text.ts"
import { checkText, pauseAdvice, phaseText, waitingText } from "./queue-text.ts"
import { age, type Cell, type Colour, facts, indent, oneLine, paint, plain, table } from "./text.ts"

const colours: Record<Status, Colour> = {
  active: "cyan",
  awaiting: "green",
  asking: "yellow",
  error: "red",
  queued: "dim"
}

const standing = ({ status, proposal }: Pick<SessionView, "status" | "proposal">) =>
  proposal ? `${status} ${proposal}` : status

const statusOf = (session: SessionView): readonly [string, Colour] => {
  if (session.statusError && session.status === "active") return ["unknown", "red"]
  if (session.stuck && session.status === "active") return ["active, stuck", "red"]
  const { phase, landed, status } = session
  switch (phase.name) {
    case "preparing":
    case "inLine":
    case "checking":
    case "reviewing":
    case "landing":
    case "shipping":
      return [phaseWords[phase.name], "cyan"]
    case "held":
      return [landed ? "landed" : "held", "yellow"]
    case "reverted":
      return [phase.name, "yellow"]
    case "queued":
    case "working":
    case "asking":
    case "failed":
    case "finished":
    case "landed":
      return [landed ? "landed" : standing(session), colours[status]]
  }
}

const livenessOf = ({ liveness, stopped, server }: SessionView): Cell =>
  server === "down" ? ["server down", "red"] : [stopped ? "stopped" : liveness, liveness === "online" ? null : "dim"]

/** What a session waits for, and how its last check went unless it has worked on since. */
const progressOf = ({ waitingFor, phase, check, checkIsOld, landed, landedEarlier, reverted }: SessionView) => [
  ...(landedEarlier ? [`Landed as ${landedEarlier.slice(0, 7)}, with more since.`] : []),
  ...(reverted ? [`Reverted by ${reverted.slice(0, 7)}.`] : []),
  ...(phase.name === "held" ? [`It is for you to review, as ${holdsText(phase.holds)}.`] : []),
  ...(waitingFor ? [waitingText(waitingFor)] : []),
  ...(check && !checkIsOld && !landed && !reverted ? [checkText(check)] : [])
]

const remarkOf = (session: SessionView, waiting: ReadonlyArray<SessionView> | undefined) => {
  const { stuck, note, statusError } = session
  if (stuck) return `${stuck.failures} failures: ${stuck.lastError}`
  return [
    ...progressOf(session),
    ...(waiting && session.need ? [awaitedText(waiting)] : []),
    note ?? statusError?.message ?? ""
  ].join(" ")
}

export const sessionTable = (sessions: ReadonlyArray<SessionView>) => {
  if (sessions.length === 0) return 'No sessions. Start one with: spex session new "what to do"'
  const waiting = waitingByAwaited(sessions)
  const rows = sessions.map((session) => [
    shortId(session.id),
    statusOf(session),
    age(session.phase.since),
    livenessOf(session),
    age(session.createdAt),
    session.title,
    remarkOf(session, waiting.get(session.id))
  ])
  const down = sessions.some(({ server }) => server === "down")
  return (
    table(["ID", "STATUS", "FOR", "LIVENESS", "AGE", "TITLE", "NOTE"], rows, 5) +
    (down ? '\n\nThe Codex server is down. Run "spex session resume --all" to bring it back.' : "")
  )
}

/** What needs doing, beside the status. */
const warnings = (session: SessionView) => {
  const id = shortId(session.id)
  const { stuck, hookFailure, unread, status, statusError } = session
  return [
    session.server === "down" && `The Codex server is down. Run "spex session resume ${id}" to bring it back.`,
    statusError && `Its status could not be brought up to date. ${statusError.message}`,
    stuck && `Stuck: ${count(stuck.failures, "tool call")} failed in a row. The last error: ${stuck.lastError}`,
    hookFailure && `The ${hookFailure.event} hook failed at ${hookFailure.at}: ${hookFailure.detail}`,
    unread > 0 &&
      status !== "active" &&
      session.waitingFor === null &&
      `The agent has not read ${count(unread, "message")}; the next send or resume delivers it.`,
    session.queuedMessages > 0 && `Kept for its next turn: ${count(session.queuedMessages, "message")}.`,
    session.waitingFor?.kind === "pause" && pauseAdvice
  ].flatMap((text) => (text ? [paint("yellow", oneLine(text))] : []))
}

const headline = (session: SessionView) => {
  const [status, colour] = statusOf(session)
  const state = paint(colour, status) + (session.stopped ? " (stopped)" : "")
  return `${paint("bold", shortId(session.id))}  ${state}  ${oneLine(session.title)}`
}

/** Commands to copy. With the request's id in them, they can't answer a later one. */
export const howToAnswer = (sessionId: SessionId, request: string, asks: boolean) => {
  const command = (verb: string) => `spex session ${verb} ${shortId(sessionId)} --request ${request}`

  return [
    paint("yellow", command("approve") + (asks ? " --answer TEXT" : "")),
    paint("yellow", command("deny")),
    ...(asks ? ["For a form, or for questions that have names, TEXT is a JSON object by those names."] : [])
  ].join("\n")
}

const noteOf = ({ id, note, phase, approval, origin, server }: SessionView) => [
  ...(note === null ? [] : [plain(note)]),
  ...(approval && origin === "dispatched" && server !== "down"
    ? [howToAnswer(id, approval.id, askCauseOf(phase) === "answer")]
    : [])
]

export const sessionSummary = (session: SessionView) =>
  [headline(session), ...progressOf(session).map(oneLine), ...noteOf(session), ...warnings(session)].join("\n")

export const sessionDetails = (session: SessionView, more: ReadonlyArray<readonly [string, string | null]> = []) =>
  [
    headline(session),
    facts([
      ["id", session.id],
      ["phase", phaseText(session.phase)],
      ["launcher", session.launcher === session.harness ? session.harness : `${session.launcher} (${session.harness})`],
      ["model", session.model],
      ["effort", session.effort],
      ["origin", session.origin],
      ["liveness", session.liveness],
      ["worktree", session.worktree],
      ["works in", session.cwd === session.worktree ? null : session.cwd],
      ["ports", session.ports && `${session.ports.first}-${session.ports.last}`],
      ["branch", session.branch],
      ["base", session.base],
      ["node", session.node],
      ["stacked on", session.stackedOn && shortId(session.stackedOn)],
      ["pull request", session.pullRequest && pullRequestLine(session.pullRequest)],
      ["issue", session.issue?.url ?? null],
      ["finish", session.finish],
      ["reviewer", session.reviewer],
      ["landed", session.landed],
      ["native id", session.nativeId],
      ["created", `${session.createdAt} (${age(session.createdAt)} ago)`],
      ...more
    ]),
    ...progressOf(session).map(oneLine),
    ...noteOf(session),
    ...warnings(session)
  ].join("\n\n")

export const clock = (at: string) => paint("dim", new Date(at).toLocaleString("sv"))

export const statusEntry = ({ at, ...shown }: Shown & { readonly at: string }) =>
  entry(at, paint(colours[shown.status], standing(shown)), shown.note)

const entry = (at: string, heading: string, text: string | null) =>
  `${clock(at)}  ${heading}${text === null ? "" : `\n${indent(plain(text).trimEnd())}`}`

export const timelineEntry = (event: TimelineEvent) => {
  if (event.type === "status") return statusEntry(event)
  const isNamed = event.type === "stopped" || event.type === "resumed"
  const who =
    event.type === "message"
      ? event.by === "user"
        ? "you"
        : event.by
      : isNamed
        ? event.type
        : event.by === "reviewer"
          ? event.by
          : "notice"
  const images = event.type === "message" && event.images ? `, with ${count(event.images.length, "image")}` : ""
  return entry(
    event.at,
    paint("bold", who) + images + (event.delivery ? paint("yellow", ` (${deliveryWords[event.delivery]})`) : ""),
    event.text
  )
}
