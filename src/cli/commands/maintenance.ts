import type { Command } from "commander"
import { Effect } from "effect"
import { sharedConfig } from "../../domain/config.ts"
import { ChecksFailed } from "../../domain/errors/index.ts"
import type { Finding } from "../../domain/finding.ts"
import { count } from "../../domain/naming.ts"
import { registry } from "../../harnesses/registry.ts"
import { subcommand } from "../arguments.ts"
import { errorJson, run, runAnywhere, runInRepository, shown } from "../run.ts"
import { oneLine, paint } from "../text.ts"
import { changeLines } from "./project.ts"

const colours = { ok: "green", warning: "yellow", problem: "red", fixed: "cyan" } as const

const findingLines = (level: keyof typeof colours, { check, detail, remedy, repair }: Finding) => {
  const line = `${paint(colours[level], level.padEnd(7))}  ${check.padEnd(13)}  ${oneLine(detail)}`
  if (remedy === null || level === "fixed") return line
  return `${line}\n${" ".repeat(24)}${oneLine(remedy)}${repair === null || remedy.includes("--fix") ? "" : " (--fix does this.)"}`
}

const examined = (fix: boolean) =>
  Effect.gen(function* () {
    const { doctor } = yield* Effect.promise(() => import("../../programs/setup/doctor.ts"))
    const report = yield* doctor(fix)
    const problems = report.findings.filter(({ level }) => level === "problem").length
    const failure = problems === 0 ? undefined : new ChecksFailed({ problems })
    return shown(
      { ok: problems === 0, ...report, ...(failure && { error: errorJson(failure) }) },
      ({ fixed, findings }) =>
        [
          ...fixed.map((one) => findingLines("fixed", one)),
          ...findings.map((one) => findingLines(one.level, one))
        ].join("\n"),
      failure
    )
  })

const uninstalled = Effect.gen(function* () {
  const { uninstall } = yield* Effect.promise(() => import("../../programs/setup/uninstall.ts"))
  return shown(yield* uninstall, ({ root, closed, changed }) =>
    [
      `Removed spex from this repository${closed.length > 0 ? `, closing ${count(closed.length, "session")}` : ""}.`,
      ...changeLines(root, changed)
    ].join("\n")
  )
})

const schema = Effect.map(
  Effect.promise(() => import("effect/JSONSchema")),
  ({ make }) =>
    shown(make(sharedConfig(registry.rows.map(({ settings }) => settings))), (json) => JSON.stringify(json, null, 2))
)

export const addMaintenanceCommands = (spex: Command) => {
  subcommand(spex, "doctor", "check that everything works, and say how to mend what doesn't", "spex doctor --fix")
    .option("--fix", "apply the remedies that can lose nothing")
    .action(({ fix }: { fix?: true }) => runInRepository(examined(fix === true)))
  subcommand(spex, "uninstall", "undo init in this repository", "spex uninstall").action(() => run(uninstalled))
  subcommand(spex, "schema", "print the JSON Schema of spex.json", "spex schema > spex.schema.json").action(() =>
    runAnywhere(schema)
  )
}
