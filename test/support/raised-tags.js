// Notes which error tags each test makes spex raise, in this process or in the binary. See every-tag-raised.js.
import { afterEach } from "vitest"
import * as errors from "../../src/domain/errors/index.ts"
import { raised } from "./raised.js"

const watched = Symbol.for("spex/watched")
const madeBy = (stack) => stack.split("\n").find((line) => /\/(src|test)\//.test(line) && !/errors\/|raised/.test(line))

for (const [tag, Failure] of Object.entries(errors)) {
  if (!(Failure.prototype instanceof Error) || Object.hasOwn(Failure, watched)) continue
  const construct = (...args) => {
    if (madeBy(new Error().stack)?.includes("/src/")) raised.add(tag)
    return Reflect.construct(...args)
  }
  Object.setPrototypeOf(Failure, new Proxy(Object.getPrototypeOf(Failure), { construct }))
  Failure[watched] = true
}

afterEach(({ task }) => {
  task.meta.raised = [...raised]
})
