import {
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  GitMerge,
  Hash,
  type LucideIcon,
  MessageCircleQuestionMark
} from "lucide-preact"
import { count } from "../../../domain/naming.ts"
import type { SessionView } from "../../protocol.ts"
import { type Group, groupOf, groups } from "../state/groups.ts"

const icons: Record<Group, LucideIcon> = {
  asking: MessageCircleQuestionMark,
  review: CircleCheck,
  error: CircleX,
  working: CircleDashed,
  stopped: CirclePause,
  landed: GitMerge
}

export const GroupIcon = ({ group }: { group: Group }) => {
  const Icon = icons[group]
  return <Icon class={`toned ${group}`} />
}

export const Standing = ({ session }: { session: SessionView }) => {
  const group = groupOf(session)
  return (
    <span class={`badge standing ${group}`}>
      <GroupIcon group={group} />
      {groups[group]}
    </span>
  )
}

export const Liveness = ({ session: { liveness } }: { session: SessionView }) => (
  <span class={`liveness ${liveness}`}>{liveness}</span>
)

export const NodeName = ({ id }: { id: string }) => (
  <span class="node" title={`Spec node ${id}`}>
    <Hash />
    <span>{id}</span>
  </span>
)

/** What a status alone doesn't say. */
export const Signs = ({ session }: { session: SessionView }) => {
  const { approval, proposal, stuck, server, hookFailure, unread, status, origin } = session
  const signs = [
    approval && ["asking", "needs approval"],
    proposal && groupOf(session) !== "landed" && [proposal === "merge" ? "review" : "stopped", `proposes ${proposal}`],
    stuck && ["error", "stuck"],
    server === "down" && ["error", "server down"],
    hookFailure && ["error", "hook failed"],
    unread > 0 && status !== "active" && ["asking", count(unread, "unread message")],
    origin === "self-started" && ["stopped", origin]
  ]
  return (
    <>
      {signs.map(
        (sign) =>
          sign && (
            <span key={sign[1]} class={`badge ${sign[0]}`}>
              {sign[1]}
            </span>
          )
      )}
    </>
  )
}

const changeTones = { added: "review", removed: "error", changed: "asking", renamed: "working" }

export const Change = ({ change }: { change: keyof typeof changeTones }) => (
  <span class={`badge ${changeTones[change]}`}>{change}</span>
)
