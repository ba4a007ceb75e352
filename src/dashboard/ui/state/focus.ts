import { useLayoutEffect } from "preact/hooks"

/** Finds what last had the focus in a list's row, should that row be drawn anew elsewhere. */
let selector: string | null = null

const describe = (element: Element) => {
  const name = ["href", "aria-label"].find((one) => element.hasAttribute(one))
  if (name === undefined || element.closest("main li") === null) return null
  return `main li ${element.tagName}${element.hasAttribute("data-stop") ? "[data-stop]" : ""}[${name}="${CSS.escape(element.getAttribute(name) ?? "")}"]`
}

export const startFocus = () => {
  addEventListener("focusin", ({ target }) => {
    selector = target instanceof Element ? describe(target) : null
  })
  addEventListener("pointerdown", () => {
    selector = null
  })
}

/** A row that moves, or changes group, keeps the keyboard's place. */
export const useKeptFocus = () =>
  useLayoutEffect(() => {
    if (selector !== null && document.activeElement === document.body)
      document.querySelector<HTMLElement>(selector)?.focus()
  })
