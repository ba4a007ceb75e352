import { Schema } from "effect"

const Text = Schema.String

/** How a session's agent is run, pinned at launch. */
export const Launcher = Schema.Struct({
  name: Text,
  harness: Text,
  command: Schema.Array(Text),
  /**
   * The settings, by their names in the harness's row. Where one is absent, the user's own setting for the agent is in
   * force.
   */
  settings: Schema.Record({ key: Text, value: Text })
})
export type Launcher = typeof Launcher.Type
