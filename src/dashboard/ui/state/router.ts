import { call } from "./api.ts"
import { cell } from "./cell.ts"
import { token } from "./storage.ts"

export const path = cell(location.pathname)

export const navigate = (to: string) => {
  if (to !== location.pathname + location.search) history.pushState(null, "", to)
  path.set(location.pathname)
  scrollTo(0, 0)
}

export const tokenIn = (link: string) => /#token=([\w-]+)/.exec(link)?.[1]

/** Every tab shares the token, so one that the dashboard refuses, as from an earlier run's link, is never stored. */
export const tryToken = async (given: string) => {
  const refused = (await call("/token", undefined, given)).error?.tag === "Unauthorized"
  if (!refused) token.set(given)
  return !refused
}

/** The link that spex prints holds the token, which must not stay in the address bar. */
const adoptToken = async () => {
  const given = tokenIn(location.hash)
  if (given === undefined) return
  history.replaceState(null, "", location.pathname + location.search)
  if (token.get() === "") token.set(given)
  else await tryToken(given)
}

export const startRouter = () => {
  void adoptToken()
  addEventListener("hashchange", adoptToken)
  addEventListener("popstate", () => path.set(location.pathname))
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
export const specPath = (id: string) => `/specs/${encodeURIComponent(id)}`
