import { authorisation, call } from "./api.ts"
import { cell } from "./cell.ts"
import { token } from "./storage.ts"
import { toast } from "./toasts.ts"

const address = () => location.pathname + location.search

/** With its query. */
export const path = cell(address())

/** Each history entry remembers the link that it was left by, so that Back gives the keyboard its place again. */
export const navigate = (to: string) => {
  if (to !== address()) {
    const left = document.activeElement?.closest("li")?.querySelector("[data-stop]") ?? document.activeElement
    history.replaceState({ focus: left?.getAttribute("href") }, "")
    history.pushState(null, "", to)
  }
  path.set(address())
  scrollTo(0, 0)
}

/** Changes the address of the page that is showing. */
export const replaceAddress = (to: string) => {
  history.replaceState(history.state, "", to)
  path.set(address())
}

const comeBack = ({ state }: PopStateEvent) => {
  path.set(address())
  // The page is drawn before a timer runs.
  setTimeout(() => document.querySelector<HTMLElement>(`main [href="${CSS.escape(state?.focus ?? "")}"]`)?.focus())
}

export const tokenIn = (link: string) => /#token=([\w-]+)/.exec(link)?.[1]

/** Every tab shares the token, so one that the dashboard refuses, as from an earlier run's link, is never stored. */
export const tryToken = async (given: string) => {
  const refused = (await call("/token", undefined, authorisation(given))).error?.tag === "Unauthorized"
  if (!refused) token.set(given)
  return !refused
}

/** The link that spex prints holds the token, which must not stay in the address bar. */
const adoptToken = async () => {
  const given = tokenIn(location.hash)
  if (given === undefined) return
  history.replaceState(null, "", location.pathname + location.search)
  if (token.get() === "") token.set(given)
  else if (!(await tryToken(given))) toast("That link's token is not this run's, so it was not used.")
}

export const startRouter = () => {
  void adoptToken()
  addEventListener("hashchange", adoptToken)
  addEventListener("popstate", comeBack)
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null
    const modified = event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey
    if (link === null || modified || link.target !== "" || link.origin !== location.origin || link.hash !== "") return
    event.preventDefault()
    navigate(link.pathname + link.search)
  })
}

export const sessionPath = ({ id }: { readonly id: string }) => `/sessions/${id}`
export const reviewPath = (session: { readonly id: string }) => `${sessionPath(session)}/review`
