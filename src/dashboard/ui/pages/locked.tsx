import { KeyRound } from "lucide-preact"
import { useState } from "preact/hooks"
import { Title } from "../parts/shell.tsx"
import { Empty } from "../parts/states.tsx"
import { tokenIn } from "../state/router.ts"
import { token } from "../state/storage.ts"

export const Locked = () => {
  const [pasted, setPasted] = useState("")
  const [tried, setTried] = useState(false)
  const unlock = (event: Event) => {
    event.preventDefault()
    const given = tokenIn(pasted) ?? pasted.trim()
    if (/^[\w-]+$/.test(given)) token.set(given)
    setTried(true)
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
      {tried && <p role="alert">That token has not been accepted.</p>}
    </Empty>
  )
}
