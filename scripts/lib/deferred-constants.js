// Most of spex's constants are Schemas, error classes and effects that any one command never uses, and making them all
// took a sixth of a short command's time. In a bundle, each is made when it is first read instead. So a constant of
// spex's must not be declared only for what its initialiser does.
import { walk } from "estree-walker"
import MagicString from "magic-string"
import { parseAst } from "rollup/parseAst"

const onFirstRead = "(make, value) => () => { if (make) { value = make(); make = null } return value }"

/** The names that a statement sets, with their values. esbuild wraps a module that may be loaded late in `__esm`. */
const constantsIn = (statement) => {
  const { expression, declarations = [] } = statement
  if (expression?.type === "AssignmentExpression") return [[expression.left, expression.right]]
  return declarations.flatMap(({ id, init }) => {
    if (init?.callee?.name === "__esm") return init.arguments[0].properties[0].value.body.body.flatMap(constantsIn)
    return init ? [[id, init]] : []
  })
}

const isCheap = ({ type }) => /(FunctionExpression|^Literal)$/.test(type)

/**
 * `bundle` is one function, as esbuild writes it without minifying. There, a comment names each module's file, and no
 * variable has the name of another at the top level.
 */
export const withDeferredConstants = (bundle) => {
  const [program, code] = [parseAst(bundle), new MagicString(bundle)]
  const files = [...bundle.matchAll(/^\/\/ (.+)$/gm)]
  const isOurs = ({ start }) => files.findLast(({ index }) => index < start)?.[1].startsWith("src/")
  const statements = program.body[0].expression.body.body
  const constants = statements
    .filter(isOurs)
    .flatMap(constantsIn)
    .filter(([target, value]) => target.type === "Identifier" && !isCheap(value))
  const uses = new Map(constants.map(([{ name }]) => [name, []]))
  const targets = new Set(constants.map(([target]) => target))

  walk(program, {
    enter: (node, parent, key) => {
      if (node.type !== "Identifier" || targets.has(node)) return
      if (["property", "key", "id", "label"].includes(key) && !parent.computed) return
      const isSet = parent.type === "UpdateExpression" || (parent.type === "AssignmentExpression" && key === "left")
      if (isSet) uses.delete(node.name)
      uses.get(node.name)?.push([node, parent])
    }
  })

  for (const [name, places] of uses) {
    for (const [{ start, end }, { shorthand }] of places)
      code.update(start, end, `${shorthand ? `${name}: ` : ""}(${name}())`)
  }
  for (const [{ name }, { start, end }] of constants) {
    if (uses.has(name)) code.appendLeft(start, "__deferred(() => (").appendRight(end, "))")
  }
  return code
    .appendLeft(statements.find(({ directive }) => !directive).start, `var __deferred = ${onFirstRead};`)
    .toString()
}
