import { Effect } from "effect"
import { Notifier } from "../../services/index.ts"
import { queueSettings } from "../records/queue-files.ts"
import { pinSandbox } from "../sandbox/confinement.ts"
import { launcherForLater } from "./launchers.ts"
import type { LoadedConfig } from "./load.ts"

/** Keeps in the store what hooks and the supervisor go by. An agent may be able to write the checkout's files. */
export const pinSettings = (config: LoadedConfig) =>
  Effect.gen(function* () {
    const { notify = null, maxActive = null, retry = null } = config
    const fallback = retry?.fallback === undefined ? undefined : yield* launcherForLater(config, retry.fallback)
    yield* (yield* Notifier).pin(notify)
    yield* queueSettings.write(maxActive || retry ? { maxActive, retry, fallback } : null)
    yield* pinSandbox(config)
  })
