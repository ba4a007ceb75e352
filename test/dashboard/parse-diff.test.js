import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { expect, it, onTestFinished } from "vitest"
import { parseDiff } from "../../src/dashboard/ui/pages/review/parse-diff.ts"

const script = String.raw`
git init -q
seq 30 > long; seq 100 120 > 'old name'; echo gone > gone; echo x > tool; echo '-- a/x' > tricky
git add .; git -c user.name=a -c user.email=a@b commit -qm start
sed -e 's/^2$/two/' -e 's/^29$/later/' long > next; mv next long
mv 'old name' 'né "w"'; rm gone; chmod +x tool; ln -s long link; printf '\0' > 'a b c'
printf '++ b/x\ndiff --git a/fake b/fake\n@@ -1 +1 @@\r\nend' > tricky; : > '空	.txt'
git add .`

it.each(["true", "false"])("reads what git prints, with core.quotePath=%s", (quote) => {
  const cwd = mkdtempSync(`${tmpdir()}/spex-diff-`)
  onTestFinished(() => rmSync(cwd, { recursive: true }))
  const command = `${script}\ngit -c core.quotePath=${quote} diff --cached -M`
  const env = { PATH: process.env.PATH, HOME: cwd }
  const files = parseDiff(execFileSync("sh", ["-ec", command], { cwd, env, encoding: "utf8" }))

  expect(files.map(({ path, from, change, remarks }) => [path, from, change, ...remarks])).toEqual([
    ["a b c", null, "added", "binary"],
    ["gone", null, "removed"],
    ["link", null, "added", "symbolic link"],
    ["long", null, "changed"],
    ['né "w"', "old name", "renamed"],
    ["tool", null, "changed", "now executable"],
    ["tricky", null, "changed"],
    ["空\t.txt", null, "added"]
  ])
  const edits = ({ rows }) =>
    rows.filter(({ kind }) => kind !== "same" && kind !== "hunk").map((row) => Object.values(row))
  expect(edits(files[3])).toEqual([
    ["removed", 2, null, "2"],
    ["added", null, 2, "two"],
    ["removed", 29, null, "29"],
    ["added", null, 29, "later"]
  ])
  expect(edits(files[6])).toEqual([
    ["removed", 1, null, "-- a/x"],
    ["added", null, 1, "++ b/x"],
    ["added", null, 2, "diff --git a/fake b/fake"],
    ["added", null, 3, "@@ -1 +1 @@\r"],
    ["added", null, 4, "end"],
    ["remark", null, null, " No newline at end of file"]
  ])
})

it("finds no file in an empty diff", () => expect(parseDiff("")).toEqual([]))
