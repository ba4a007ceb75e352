/** The work that is being checked together, what its check prints, and how the check stands on the base itself. */
import { count } from "../../../domain/naming.ts"
import type { Board, Train } from "../../protocol.ts"
import { useRoute } from "../state/api.ts"
import { inRepository, repositoryName } from "../state/repository.ts"
import { sessionPath } from "../state/router.ts"
import { Terminal } from "./job.tsx"
import { PhaseSince } from "./signs.tsx"
import { Notice } from "./states.tsx"
import { shortCommit, uncoloured } from "./text.tsx"

interface Props {
  readonly board: Board
  readonly repository: string
}

const inPhase = ({ board, repository }: Props, ...names: ReadonlyArray<string>) =>
  board.sessions.filter((one) => one.repository === repository && names.includes(one.phase.name))

const Running = (props: Props) => {
  const [cars, waiting] = [inPhase(props, "checking", "landing"), inPhase(props, "inLine")]
  const { value } = useRoute<Train>(inRepository(props.repository, "/train"), cars.length, cars.length > 0 ? 500 : 3000)
  const name = repositoryName(props.board, props.repository)
  return (
    <section class="card train" aria-label="Train">
      <h2>
        The train {name !== null && `of ${name}`}{" "}
        {cars[0] && (
          <small>
            <PhaseSince phase={cars[0].phase} />
          </small>
        )}
      </h2>
      <div class="stack">
        <p class="soft">
          {cars.length === 0 ? "Nothing is being checked" : `${count(cars.length, "task")} in this check`}
          {waiting.length > 0 && `, and ${waiting.length} in line`}.
        </p>
        <ol class="buttons chips" hidden={cars.length === 0}>
          {cars.map((car) => (
            <li key={car.id}>
              <a href={sessionPath(car)}>{car.title}</a>
            </li>
          ))}
        </ol>
        {value?.bases.map(({ base, commit, failure }) => (
          <Notice key={base} tone={failure ? "error" : "review"}>
            The check {failure ? "fails" : "passes"} on {base} itself, at {shortCommit(commit)}.
            {failure && <pre>{uncoloured(failure.output)}</pre>}
          </Notice>
        ))}
        {cars.length > 0 && value?.output && <Terminal text={value.output} />}
      </div>
    </section>
  )
}

export const TrainCard = (props: Props) =>
  inPhase(props, "inLine", "checking", "landing").length > 0 ? <Running {...props} /> : null
