import {
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Clock,
  GitMerge,
  Hash,
  type LucideIcon,
  MessageCircleQuestionMark
} from "lucide-preact"
import { count } from "../../../domain/naming.ts"
import { askCauseOf, phaseWords } from "../../../domain/record/phase-text.ts"
import type { SessionView } from "../../protocol.ts"
import { type Group, groupOf, groups } from "../state/groups.ts"
import { Age, shortCommit } from "./text.tsx"

const icons: Record<Group, LucideIcon> = {
  asking: MessageCircleQuestionMark,
  review: CircleCheck,
  error: CircleX,
  working: CircleDashed,
  queued: Clock,
  stopped: CirclePause,
  landed: GitMerge
}

export const GroupIcon = ({ group }: { group: Group }) => {
  const Icon = icons[group]
  return <Icon class={`toned ${group}`} />
}

/** Its phase, and how long that has lasted. */
export const Standing = ({ session }: { session: SessionView }) => {
  const group = groupOf(session)
  return (
    <>
      <span class={`badge standing ${group}`}>
        <GroupIcon group={group} />
        {groups[group]}
      </span>
      <PhaseSince phase={session.phase} />
    </>
  )
}

export const PhaseSince = ({ phase: { name, since } }: Pick<SessionView, "phase">) => (
  <span class="phase">
    {phaseWords[name]}{" "}
    <Age at={since} label="Since" lasting={!/^(finished|failed|landed|reverted)$/.test(phaseWords[name])} />
  </span>
)

/** A session whose server is down can't be reached, whatever else is true of it. */
export const livenessOf = ({ liveness, server }: SessionView) => (server === "down" ? "offline" : liveness)

export const Liveness = ({ session }: { session: SessionView }) => (
  <span class={`liveness ${livenessOf(session)}`}>{livenessOf(session)}</span>
)

export const NodeName = ({ id }: { id: string }) => (
  <span class="node" title={`Spec node ${id}`}>
    <Hash />
    <span>{id}</span>
  </span>
)

const holdNames: Readonly<Record<SessionView["holds"][number]["kind"], string>> = {
  ...{ unconfined: "runs unconfined", outsider: "an outsider's issue", check: "changes the check" },
  ...{ testsDeleted: "deletes tests", testsChanged: "changes tests", largeOrBinary: "large or binary file" }
}

const finishes = { verify: "checks itself", land: "lands itself", pr: "opens its own PR", ship: "ships itself" }

/** A draft that was closed is closed. */
export const pullState = ({ state, draft }: NonNullable<SessionView["pullRequest"]>) =>
  draft && state === "open" ? "draft" : state

/** A turn that is running, or is waiting to, will still get to them. */
export const hasUnread = ({ unread, status }: SessionView) => unread > 0 && status !== "active" && status !== "queued"

/** What a status alone doesn't say. */
export const signsOf = (session: SessionView) => {
  const { approval, phase, proposal, stuck, server, hookFailure, unread, origin, statusError, pullRequest } = session
  const { check, finish, retries, queuedMessages } = session
  const isOver = groupOf(session) === "landed"
  return [
    approval && ["asking", askCauseOf(phase) === "answer" ? "needs an answer" : "needs approval"],
    proposal && !isOver && [proposal === "merge" ? "review" : "stopped", `proposes ${proposal}`],
    pullRequest && ["landed", `PR #${pullRequest.number} ${pullState(pullRequest)}`],
    check &&
      !session.checkIsOld && [
        check.passed ? "review" : "error",
        `check ${check.passed ? "passed" : "failed"} at ${shortCommit(check.head)}`
      ],
    finish && !isOver && groupOf(session) !== "review" && ["stopped", finishes[finish]],
    ...session.holds.map(({ kind }) => session.phase.name === "held" && ["asking", `held: ${holdNames[kind]}`]),
    session.verdict &&
      !isOver && [
        session.verdict.decision === "approve" ? "review" : "asking",
        `reviewer: ${session.verdict.decision}`
      ],
    retries > 0 && ["asking", `${retries} ${retries === 1 ? "retry" : "retries"}`],
    queuedMessages > 0 && ["working", count(queuedMessages, "queued message")],
    stuck && ["error", "stuck"],
    server === "down" && ["error", "server down"],
    hookFailure && ["error", "hook failed"],
    statusError && ["error", "status unchecked"],
    hasUnread(session) && ["asking", count(unread, "unread message")],
    origin === "self-started" && ["stopped", origin]
  ].flatMap((sign) => (sign ? [{ tone: sign[0], text: sign[1] }] : []))
}

export const Signs = ({ session }: { session: SessionView }) => (
  <>
    {signsOf(session).map(({ tone, text }) => (
      <span key={text} class={`badge ${tone}`}>
        {text}
      </span>
    ))}
  </>
)

const changeTones = { added: "review", removed: "error", changed: "asking", renamed: "working" }

export const Change = ({ change }: { change: keyof typeof changeTones }) => (
  <span class={`badge ${changeTones[change]}`}>{change}</span>
)
