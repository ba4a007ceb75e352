import { Search } from "lucide-preact"

interface Props {
  readonly label: string
  readonly placeholder?: string
  readonly value: string
  readonly onInput: (value: string) => void
}

export const SearchBox = ({ label, placeholder = label, value, onInput }: Props) => (
  <label class="search">
    <Search />
    <input
      type="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={placeholder}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
    />
  </label>
)
