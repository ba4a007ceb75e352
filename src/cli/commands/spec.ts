import type { Command } from "commander"
import { Effect } from "effect"
import { SpecsInvalid } from "../../domain/errors/index.ts"
import { count, shortId } from "../../domain/naming.ts"
import { type Finding, lintSpecs } from "../../programs/specs/lint.ts"
import { listSpecs, type SpecNode, specOwners } from "../../programs/specs/list.ts"
import { subcommand, unshield } from "../arguments.ts"
import { errorJson, runInRepository, shown } from "../run.ts"
import { type Cell, oneLine, paint, table } from "../text.ts"

const nodeRow = ({ id, depth, title, problems, exists, claimedBy, overlays }: SpecNode): ReadonlyArray<Cell> => [
  ["· ".repeat(depth) + id, exists ? null : "dim"],
  claimedBy === null ? "" : shortId(claimedBy),
  overlays.map(({ session, change }) => `${change} by ${shortId(session)}`).join(", "),
  problems[0] === undefined ? title : [`(${problems[0].message})`, "red"]
]

const treeText = (nodes: ReadonlyArray<SpecNode>) =>
  nodes.length === 0
    ? "No spec nodes. A node is a folder under .spec/ with a spec.md in it."
    : table(["NODE", "CLAIM", "OVERLAY", "TITLE"], nodes.map(nodeRow), 2)

const findingLine = ({ file, line, severity, message }: Finding) =>
  `${oneLine(file)}${line === null ? "" : `:${line}`}: ${paint(severity === "error" ? "red" : "yellow", severity)}: ${oneLine(message)}`

const linted = (strict: boolean) =>
  Effect.map(lintSpecs, ({ nodes, findings }) => {
    const errors = findings.filter(({ severity }) => severity === "error").length
    const tally = `${count(errors, "error")} and ${count(findings.length - errors, "warning")} in ${count(nodes, "node")}`
    const failure = (strict ? findings.length : errors) > 0 ? new SpecsInvalid({ detail: tally }) : undefined
    const text = () => [...findings.map(findingLine), ...(failure ? [] : [`${tally}.`])].join("\n")
    return shown({ nodes, findings, ...(failure && { error: errorJson(failure) }) }, text, failure)
  })

export const addSpecCommands = (spex: Command) => {
  const spec = spex.command("spec").description("list and check the spec nodes under .spec/")

  subcommand(spec, "ls", "show the tree of nodes, and the sessions that hold or edit them", "spex spec ls").action(() =>
    runInRepository(Effect.map(listSpecs, (nodes) => shown(nodes, treeText)))
  )

  subcommand(spec, "owner <path>", "name the nodes that govern a file", "spex spec owner src/upload.ts").action(
    (given: string) =>
      runInRepository(
        Effect.map(specOwners(unshield(given)), (found) =>
          shown(
            found,
            ({ path, owners }) =>
              owners.map((owner) => `${oneLine(owner.id)}  ${oneLine(owner.path)}`).join("\n") ||
              `No node governs ${oneLine(path)}.`
          )
        )
      )
  )

  subcommand(spec, "lint", "find broken specs, and code that has changed since its spec", "spex spec lint --strict")
    .option("--strict", "fail on warnings too")
    .action(({ strict }: { strict?: true }) => runInRepository(linted(strict === true)))
}
