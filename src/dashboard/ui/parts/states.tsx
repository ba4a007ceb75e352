import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-preact"
import type { ComponentChildren } from "preact"
import type { Problem } from "../../protocol.ts"
import type { Loaded } from "../state/api.ts"
import { wordsFor } from "../state/remedies.ts"
import { sessionPath } from "../state/router.ts"
import { uncoloured } from "./text.tsx"

const icons = { error: CircleAlert, asking: TriangleAlert, working: Info, review: CircleCheck }

export const Notice = (props: {
  tone: keyof typeof icons
  children: ComponentChildren
  action?: ComponentChildren
}) => {
  const Icon = icons[props.tone]
  return (
    <div class={`notice ${props.tone}`} role={props.tone === "error" ? "alert" : "status"}>
      <Icon />
      <div>{props.children}</div>
      {props.action}
    </div>
  )
}

export const Failure = ({ problem, action }: { problem: Problem | null; action?: ComponentChildren }) =>
  problem && (
    <Notice tone="error" action={action}>
      {(problem.failures ?? [{ ...problem, id: null, title: null }]).map((one) => (
        <p key={one.id} title={one.tag}>
          {one.id !== null && (
            <>
              <a href={sessionPath({ id: one.id })}>{one.title}</a>:{" "}
            </>
          )}
          {uncoloured(wordsFor(one))}
        </p>
      ))}
    </Notice>
  )

export const Spinner = () => <LoaderCircle class="spin" />

export const Busy = ({ children }: { children: ComponentChildren }) => (
  <p class="busy" role="status">
    <Spinner /> {children}
  </p>
)

export const Empty = ({
  icon: Icon,
  title,
  children
}: {
  icon: LucideIcon
  title: string
  children?: ComponentChildren
}) => (
  <div class="empty">
    <Icon />
    <h2>{title}</h2>
    {children}
  </div>
)

/** What a route gave, with its failure or a sign that it is loading. */
export const Await = <A,>({ route, children }: { route: Loaded<A>; children: (value: A) => ComponentChildren }) => {
  const { value, problem, reload } = route
  // The banner at the top already says that everything on screen is stale.
  const quiet = value !== null && problem?.tag === "Unreachable"
  const retry = (
    <button type="button" class="small" onClick={reload}>
      Try again
    </button>
  )
  return (
    <>
      {!quiet && <Failure problem={problem} action={retry} />}
      {value === null ? problem === null && <Busy>Loading</Busy> : children(value)}
    </>
  )
}
