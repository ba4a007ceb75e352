import { useState } from "preact/hooks"
import type { LauncherChoice } from "../../protocol.ts"

interface Props {
  readonly launchers: ReadonlyArray<LauncherChoice>
  readonly showHeadless: boolean
  readonly chosen: LauncherChoice | undefined
  readonly onChoose: (name: string) => void
}

const describe = ({ launcher: { name, harness, settings }, headless }: LauncherChoice) =>
  [
    harness !== name && harness,
    headless ? "Headless, with no terminal interface" : "In a terminal pane that you can attach to",
    ...Object.entries(settings).map((setting) => setting.join(" "))
  ]
    .filter(Boolean)
    .join(" · ")

/** An agent's headless launcher is left out until asked for, if it has another. The one that will run is always named. */
export const LauncherPicker = ({ launchers, showHeadless, chosen, onChoose }: Props) => {
  const [all, setAll] = useState(showHeadless)
  const usable = launchers.filter((one) => one.isSetUp || one === chosen)
  const listed = usable.filter((one) => all || one.isListed || (one === chosen && !one.isDefault))
  const hidden = usable.length - listed.length
  const usual = launchers.find(({ isDefault }) => isDefault)

  return (
    <fieldset class="launchers">
      <legend>Agent</legend>
      <label class="switch">
        <input type="checkbox" checked={all} onChange={() => setAll(!all)} />
        Show headless launchers{hidden > 0 && ` (${hidden} hidden)`}
      </label>
      <div class="options">
        {usual && !listed.includes(usual) && (
          <label class="option">
            <input type="radio" name="launcher" checked={chosen === usual} onChange={() => onChoose("")} />
            <strong>Project default</strong>
            <span class="soft">{usual.launcher.name}</span>
          </label>
        )}
        {listed.map((one) => (
          <label key={one.launcher.name} class="option">
            <input
              type="radio"
              name="launcher"
              value={one.launcher.name}
              checked={chosen === one}
              onChange={() => onChoose(one.launcher.name)}
            />
            <strong>
              {one.launcher.name} {one.isDefault && <span class="badge working">default</span>}
            </strong>
            <span class="soft">{describe(one)}</span>
          </label>
        ))}
      </div>
      {chosen && (
        <p class="will-run" role="status">
          This will run <strong>{chosen.launcher.name}</strong>
          <span class="soft"> · {describe(chosen)}</span>
        </p>
      )}
    </fieldset>
  )
}
