/** Putting a list in order: by dragging, by Alt with an arrow key, or by each row's two buttons. */
import { ArrowDown, ArrowUp } from "lucide-preact"

/** Called with the key that moves, and the one that it is to be just ahead of, which is null for the end. */
type Move = (key: string, before: string | null) => void

const keysIn = (list: Element) =>
  [...list.querySelectorAll<HTMLElement>("[data-key]")].map(({ dataset }) => dataset.key ?? "")

const keyAt = ({ target }: Event) =>
  target instanceof Element ? target.closest<HTMLElement>("[data-key]")?.dataset.key : undefined

const dragged = "application/x-spex-row"

/** The handlers for a list whose movable rows have `data-key` and `draggable`. */
export const reordering = (move: Move) => {
  type Happening<E> = E & { readonly currentTarget: HTMLElement }
  const moveTo = (
    { currentTarget }: Happening<Event>,
    key: string | undefined,
    place: (keys: ReadonlyArray<string>, from: number) => number
  ) => {
    const keys = keysIn(currentTarget)
    const from = keys.indexOf(key ?? "")
    const to = place(keys, from)
    if (key !== undefined && from >= 0 && to !== from && keys[to] !== undefined)
      move(key, keys[to > from ? to + 1 : to] ?? null)
  }
  return {
    onDragStart: (event: DragEvent) => event.dataTransfer?.setData(dragged, keyAt(event) ?? ""),
    onDragOver: (event: DragEvent) => event.dataTransfer?.types.includes(dragged) && event.preventDefault(),
    onDrop: (event: Happening<DragEvent>) => {
      event.preventDefault()
      moveTo(event, event.dataTransfer?.getData(dragged), (keys) => keys.indexOf(keyAt(event) ?? ""))
    },
    onKeyDown: (event: Happening<KeyboardEvent>) => {
      const by = event.altKey ? { ArrowUp: -1, ArrowDown: 1 }[event.key] : undefined
      if (by === undefined) return
      event.preventDefault()
      moveTo(event, keyAt(event), (_, from) => from + by)
    },
    onClick: (event: Happening<MouseEvent>) => {
      const by =
        event.target instanceof Element ? event.target.closest<HTMLElement>("[data-by]")?.dataset.by : undefined
      if (by !== undefined) moveTo(event, keyAt(event), (_, from) => from + Number(by))
    }
  }
}

export const MoveButtons = ({ title }: { title: string }) => (
  <span class="buttons moves">
    <button
      type="button"
      class="icon small"
      data-by="-1"
      aria-label={`Move up: ${title}`}
      aria-keyshortcuts="Alt+ArrowUp"
    >
      <ArrowUp />
    </button>
    <button
      type="button"
      class="icon small"
      data-by="1"
      aria-label={`Move down: ${title}`}
      aria-keyshortcuts="Alt+ArrowDown"
    >
      <ArrowDown />
    </button>
  </span>
)
