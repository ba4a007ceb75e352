import type { SessionView } from "./view.ts"

export type Control = "interrupt" | "retry" | "handOver" | "resume" | "stop" | "edit" | "revert"

/** No agent has heard of it yet, and it has no worktree. */
export const isUnstartedView = ({ status, nativeId }: Pick<SessionView, "status" | "nativeId">) =>
  status === "queued" && nativeId === null

/** What a person can do with a session as it stands, besides sending to it and closing it. */
export const controlsOf = (session: SessionView, takesMessages: boolean): ReadonlyArray<Control> => {
  const { status, stopped, server, approval, liveness, origin, need, waitingFor, landed, landedEarlier } = session
  const isRemedy = (wanted: Control) => !stopped && need?.remedies.some(({ action }) => action === wanted)
  const isAway = stopped || (status !== "queued" && (server === "down" || liveness === "offline"))
  const canRetry = isRemedy("retry") || (!stopped && (waitingFor?.kind === "retry" || waitingFor?.kind === "base"))
  const isInTurn = status === "active" || approval !== null
  const offered: Readonly<Record<Control, unknown>> = {
    interrupt: takesMessages && !isAway && isInTurn,
    retry: takesMessages && canRetry,
    handOver: origin === "dispatched" && !isInTurn && (need !== null || waitingFor?.kind === "retry"),
    resume: takesMessages && isAway && !canRetry,
    stop: !stopped,
    edit: isUnstartedView(session),
    revert: landed ?? landedEarlier
  }
  return (Object.keys(offered) as ReadonlyArray<Control>).filter((name) => offered[name])
}
