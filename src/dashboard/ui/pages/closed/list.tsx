import { Archive } from "lucide-preact"
import { useState } from "preact/hooks"
import { clip, count, shortId } from "../../../../domain/naming.ts"
import type { Board, ClosedView } from "../../../protocol.ts"
import { RepositoryPicker } from "../../parts/repository-picker.tsx"
import { hasSavedWork } from "../../parts/saved-work.tsx"
import { SearchBox } from "../../parts/search-box.tsx"
import { Title } from "../../parts/shell.tsx"
import { NodeName } from "../../parts/signs.tsx"
import { Await, Empty } from "../../parts/states.tsx"
import { Age } from "../../parts/text.tsx"
import { useRoute } from "../../state/api.ts"
import { useRepository } from "../../state/repository.ts"
import { sessionPath } from "../../state/router.ts"
import { useDraft, useSettled } from "../../state/storage.ts"

export const ClosedSigns = ({ session }: { session: ClosedView }) => (
  <>
    {session.landed !== null && <span class="badge landed">landed</span>}
    {hasSavedWork(session) && <span class="badge asking">work kept</span>}
  </>
)

const ClosedRow = ({ session }: { session: ClosedView }) => (
  <li class="row">
    <div class="what">
      <div class="line">
        <a href={useRepository().here(sessionPath(session))} data-stop>
          {session.title}
        </a>
        <ClosedSigns session={session} />
      </div>
      <p>{clip(session.note ?? "", 300)}</p>
    </div>
    <div class="meta">
      <span>{session.node !== null && <NodeName id={session.node} />}</span>
      <span>{session.harness}</span>
      <span />
      <code>{shortId(session.id)}</code>
      <Age at={session.closedAt} label="Closed" />
    </div>
  </li>
)

const pageRows = 200

export const ClosedPage = ({ board }: { board: Board }) => {
  const [search, setSearch] = useDraft("closed.search")
  const [shown, setShown] = useState(pageRows)
  const route = useRepository().here("/closed", { search: useSettled(search).trim() })
  const closed = useRoute<ReadonlyArray<ClosedView>>(route, board.sessions.map(({ id }) => id).join())
  return (
    <>
      <Title text="Closed" />
      <div class="heading">
        <div>
          <h1>Closed sessions</h1>
          <p class="soft">{closed.value ? count(closed.value.length, "session") : "Looking"}</p>
        </div>
        <RepositoryPicker board={board} page="/closed" />
        <SearchBox
          label="Search closed sessions"
          placeholder="Search titles and conversations"
          value={search}
          onInput={setSearch}
        />
      </div>
      <Await route={closed}>
        {(sessions) =>
          sessions.length === 0 ? (
            <Empty icon={Archive} title={search === "" ? "No session has been closed" : "No closed session matches"} />
          ) : (
            <ul class="card group">
              {sessions
                .slice(-shown)
                .reverse()
                .map((session) => (
                  <ClosedRow key={session.id} session={session} />
                ))}
            </ul>
          )
        }
      </Await>
      {(closed.value?.length ?? 0) > shown && (
        <button type="button" onClick={() => setShown(shown + pageRows)}>
          Show older ones
        </button>
      )}
    </>
  )
}
