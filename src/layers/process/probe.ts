import { Effect } from "effect"
import { ProcessProbe } from "../../services/index.ts"
import { live } from "../live.ts"
import { darwinTable } from "./darwin.ts"
import { linuxTable } from "./linux.ts"
import { makeProbe } from "./table.ts"

export const ProcessProbeLive = live(
  ProcessProbe,
  process.platform === "darwin" ? Effect.map(darwinTable, makeProbe) : Effect.sync(() => makeProbe(linuxTable()))
)
