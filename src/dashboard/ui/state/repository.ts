import { createContext } from "preact"
import { useContext } from "preact/hooks"
import type { Board } from "../../protocol.ts"
import { withQuery } from "./api.ts"
import { live } from "./live.ts"

/** The key of the repository that a page is about. */
export const InRepository = createContext("")

export const repositoryName = ({ repositories }: Board, key: string) =>
  repositories.length > 1 ? (repositories.find((one) => one.key === key)?.name ?? null) : null

/** An address or a route that names no repository means the one that the dashboard was started in. */
export const inRepository = (key: string, path: string, more: Parameters<typeof withQuery>[1] = {}) =>
  withQuery(path, { repository: key !== live.get().board?.repositories[0]?.key && key, ...more })

export const useRepository = () => {
  const key = useContext(InRepository)
  const here = (path: string, more?: Parameters<typeof withQuery>[1]) => inRepository(key, path, more)
  return { key, here, specPath: (id: string) => here(`/specs/${encodeURIComponent(id)}`) }
}
