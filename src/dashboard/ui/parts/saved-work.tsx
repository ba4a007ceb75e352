import { Copy } from "lucide-preact"
import type { Closed } from "../../protocol.ts"
import { toast } from "../state/toasts.ts"
import { exactly } from "./text.tsx"

const Copyable = ({ text }: { text: string }) => (
  <div class="copyable">
    <pre>{exactly(text)}</pre>
    <button
      type="button"
      class="small"
      onClick={() =>
        navigator.clipboard.writeText(text).then(
          () => toast("Copied."),
          () => toast("This browser would not copy it. Select the text instead.")
        )
      }
    >
      <Copy /> Copy
    </button>
  </div>
)

export const hasSavedWork = ({ rescued, kept }: Pick<Closed, "rescued" | "kept">) => rescued.length > 0 || kept !== null

/** The way back to what a closed session had not landed. */
export const SavedWork = ({ rescued, kept }: Pick<Closed, "rescued" | "kept">) => (
  <>
    {rescued.map(({ ref, nested, restore }) => (
      <div key={ref}>
        {nested === null
          ? "Its work is saved. To get it back, run:"
          : `Work in ${nested} is saved. To get it back, run this in a clone of that repository:`}
        <Copyable text={restore} />
      </div>
    ))}
    {kept !== null && (
      <div>
        The ignored files that it made or changed are kept in:
        <Copyable text={kept} />
      </div>
    )}
  </>
)
