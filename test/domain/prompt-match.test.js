import { FastCheck as fc } from "effect"
import { expect, it } from "vitest"
import { digestOf, partsOfPrompt } from "../../src/domain/prompt-match.ts"

const outbox = (...texts) => texts.map((text, id) => ({ id, digest: digestOf(text), state: "steered" }))
const idsIn = (entries, prompt) => partsOfPrompt(entries, prompt).map(({ entry }) => entry.id)

it("finds each message of a joined prompt, in any order and whatever lines and spaces they have", () => {
  const body = fc.string({ unit: fc.constantFrom(..."ab \t\r\né") })
  const messages = fc.array(fc.tuple(fc.constantFrom("", " ", "\n"), body), { minLength: 2, maxLength: 6 })
  const finds = fc.property(messages, (drawn) => {
    const texts = drawn.map(([space, rest], n) => `${space}${n}${rest}`)
    const parts = partsOfPrompt(outbox(...texts).reverse(), texts.join("\n"))
    expect(parts.map(({ entry, text }) => [entry.id, text])).toEqual(texts.map((text, n) => [n, text.trim()]))
  })
  fc.assert(finds, { seed: 1 })
})

it("tells apart messages that are the same, or that begin in the same way", () => {
  expect(idsIn(outbox("go on", "go on"), "go on\ngo on")).toEqual([0, 1])
  expect(idsIn(outbox("fix", "fix\nthe test", "push"), "fix\nthe test\npush")).toEqual([1, 2])
})

it("passes over the message that began the turn for a later one with its text", () => {
  const [first, ...later] = outbox("yes", "yes", "and test it")
  expect(idsIn([{ ...first, state: "started" }, ...later], "yes\nand test it")).toEqual([1, 2])
})

it("finds nothing in a prompt that someone typed, even if it quotes the messages", () => {
  for (const typed of ["fix push", "fix\npush\nnow", "first\nfix\npush", "fix\nfix"])
    expect(idsIn(outbox("fix", "push"), typed), typed).toEqual([])
})
