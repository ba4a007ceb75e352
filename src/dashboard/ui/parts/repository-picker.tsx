import type { Board } from "../../protocol.ts"
import { inRepository, useRepository } from "../state/repository.ts"
import { navigate } from "../state/router.ts"

/** Opens the same page for another repository. */
export const RepositoryPicker = ({ board: { repositories }, page }: { board: Board; page: string }) => {
  const { key } = useRepository()
  return repositories.length < 2 ? null : (
    <select
      aria-label="Repository"
      value={key}
      onChange={({ currentTarget }) => navigate(inRepository(currentTarget.value, page))}
    >
      {repositories.map((one) => (
        <option key={one.key} value={one.key} title={one.root}>
          {one.name}
        </option>
      ))}
    </select>
  )
}
