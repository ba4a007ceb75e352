import { KeyRound } from "lucide-preact"
import { useState } from "preact/hooks"
import { Title } from "../parts/shell.tsx"
import { Empty, Notice } from "../parts/states.tsx"
import { tokenIn, tryToken } from "../state/router.ts"
import { token } from "../state/storage.ts"

export const Locked = () => {
  const [pasted, setPasted] = useState("")
  // A token that is stored, on a page that is locked, has been refused.
  const [refusals, setRefusals] = useState(token.get() === "" ? 0 : 1)
  const unlock = async (event: Event) => {
    event.preventDefault()
    const given = tokenIn(pasted) ?? pasted.trim()
    if (!/^[\w-]+$/.test(given) || !(await tryToken(given))) setRefusals(Math.max(refusals, 1) + 1)
  }
  return (
    <Empty icon={KeyRound} title="This tab needs the dashboard's link">
      <Title text="Locked" />
      <p>
        Each run of <code>spex dashboard</code> prints a link with a fresh token. Open that link, or paste it here.
      </p>
      <form class="buttons" onSubmit={unlock}>
        <input
          aria-label="Link or token"
          placeholder="Link or token"
          autocomplete="off"
          required
          value={pasted}
          onInput={(event) => setPasted(event.currentTarget.value)}
        />
        <button type="submit" class="primary">
          Unlock
        </button>
      </form>
      {refusals > 0 && (
        <Notice key={refusals} tone="error">
          {refusals === 1
            ? "This tab's token is wrong, or is from an earlier run."
            : "What you entered is not this run's token."}
        </Notice>
      )}
    </Empty>
  )
}
