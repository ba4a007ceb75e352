import { FastCheck as fc } from "effect"
import { expect, it } from "vitest"
import { comparePlaces, placeBetween } from "../../src/domain/record/place.ts"
import { readBacklog } from "../../src/formats/backlog.ts"
import { check } from "../support/property.js"

const backlog = `---
tags:
- not a task
---
# Tonight

- [x] Set it up
- [ ] Add a health endpoint
  It answers 200.

  - [ ] at /health
  \`\`\`yaml
  after: a key, and no instruction
  \`\`\`
- [ ] Alert when unhealthy (after: health endpoint)
- ~~Given up~~

<!--
- [ ] Not yet
-->

> - [ ] Someone's idea

1. Document it
   - After: Alert
   **after:** Set it up
`

const items = [
  { line: 7, title: "Set it up", text: "Set it up", isDone: true, after: [] },
  {
    ...{ line: 8, title: "Add a health endpoint", isDone: false, after: [] },
    text: "Add a health endpoint\nIt answers 200.\n\n- [ ] at /health\n```yaml\nafter: a key, and no instruction\n```"
  },
  { line: 15, title: "Alert when unhealthy", text: "Alert when unhealthy", isDone: false, after: ["health endpoint"] },
  { line: 16, title: "~~Given up~~", text: "~~Given up~~", isDone: true, after: [] },
  { line: 24, title: "Document it", text: "Document it", isDone: false, after: ["Alert", "Set it up"] }
]

it.each([
  ["as it is", backlog],
  ["with a byte order mark and CRLF", `\ufeff${backlog.replaceAll("\n", "\r\n")}`],
  [
    "with other marks, and no last line end",
    backlog
      .replace("[x]", "[X]")
      .replace(/^- (?=[[~])/gm, "* ")
      .trimEnd()
  ]
])("reads a backlog %s", (_, text) => expect(readBacklog(text).right).toEqual(items))

it("names an open item that lies under a done one", () =>
  expect(readBacklog("- [x] Done\n  - [ ] Not done\n").left).toMatchObject({ line: 2 }))

it("always has room between two places of the queue", () =>
  check(
    fc.array(fc.nat(), { maxLength: 200, size: "max" }),
    (picks) => {
      const places = [
        [5, 0],
        [5, 1],
        [6, 0]
      ]
      for (const pick of picks) {
        const index = pick % places.length
        places.splice(index, 0, placeBetween(places[index - 1] ?? null, places[index]))
      }
      return places.every((place, index) => index === 0 || comparePlaces(places[index - 1], place) < 0)
    },
    50
  ))
