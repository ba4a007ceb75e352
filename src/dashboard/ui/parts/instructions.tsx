import { X } from "lucide-preact"
import { clip, shortId } from "../../../domain/naming.ts"
import type { Board } from "../../protocol.ts"
import { groupOf } from "../state/groups.ts"
import { useRepository } from "../state/repository.ts"
import { useDraft, useListDraft } from "../state/storage.ts"

const finishes = {
  none: "Leave it for me to review",
  verify: "Run the check",
  land: "Run the check, then merge",
  pr: "Run the check, then open a pull request",
  ship: "Open a pull request, and follow it to its merge"
}

/** When a new session starts, and what becomes of its work while nobody is watching. */
export const LaunchInstructions = ({ board, usual }: { board: Board; usual: keyof typeof finishes }) => {
  const { key } = useRepository()
  const [after, setAfter] = useListDraft("new.after")
  const [finish, setFinish] = useDraft("new.finish")
  const open = board.sessions.filter(
    (one) => one.repository === key && one.origin === "dispatched" && groupOf(one) !== "landed"
  )
  const titleOf = (id: string) =>
    `${clip(board.sessions.find((one) => one.id === id)?.title ?? "", 80)} (${shortId(id)})`
  return (
    <>
      <div class="pair">
        <label class="field">
          Start after
          <select
            value=""
            onChange={({ currentTarget }) => {
              setAfter([...after, currentTarget.value])
              currentTarget.value = ""
            }}
          >
            <option value="">
              {after.length === 0 ? "Nothing: as soon as there is a slot" : "Add another session"}
            </option>
            {open.map(
              ({ id }) =>
                !after.includes(id) && (
                  <option key={id} value={id}>
                    {titleOf(id)}
                  </option>
                )
            )}
          </select>
        </label>
        <label class="field">
          When it proposes a merge
          <select value={finish || usual} onChange={({ currentTarget }) => setFinish(currentTarget.value)}>
            {Object.entries(finishes).map(([mode, words]) => (
              <option key={mode} value={mode}>
                {words}
              </option>
            ))}
          </select>
        </label>
      </div>
      <ul class="buttons chips" aria-label="Sessions that must land first" hidden={after.length === 0}>
        {after.map((id) => (
          <li key={id}>
            After {titleOf(id)} has landed
            <button
              type="button"
              class="icon small"
              aria-label={`Don't wait for ${shortId(id)}`}
              onClick={() => setAfter(after.filter((one) => one !== id))}
            >
              <X />
            </button>
          </li>
        ))}
      </ul>
    </>
  )
}
