/** A command's input is one Schema, beside its program. The command line, the dashboard's API and `spex mcp` all read it. */

import { Schema, type SchemaAST } from "effect"

const flagKey = Symbol.for("spex/flag")

/** An optional field. `flag` is how the command line spells it, as in `--base <ref>`. */
export const option = <S extends Schema.Schema.All>(flag: string, description: string, schema: S) =>
  Schema.optional(schema).annotations({ description, [flagKey]: flag })

export const textOption = (flag: string, description: string) => option(flag, description, Schema.String)
export const listOption = (flag: string, description: string) => option(flag, description, Schema.Array(Schema.String))
export const switchOption = (flag: string, description: string) => option(flag, description, Schema.Boolean)

/** The values that a type names outright. One that takes any text has none. */
export const literalsOf = (ast: SchemaAST.AST): ReadonlyArray<string> =>
  ast._tag === "Union" ? ast.types.flatMap(literalsOf) : ast._tag === "Literal" ? [String(ast.literal)] : []

const kindOf = (ast: SchemaAST.AST): SchemaAST.AST["_tag"] =>
  ast._tag === "Refinement" ? kindOf(ast.from) : ast._tag === "Union" ? kindOf(ast.types[0]) : ast._tag

/** The fields that have a flag. */
export const optionsOf = ({ ast }: Schema.Schema.All) =>
  (ast._tag === "TypeLiteral" ? ast.propertySignatures : []).flatMap(({ name, type, annotations }) => {
    const [flag, description] = [annotations[flagKey], annotations[Symbol.for("effect/annotation/Description")]]
    if (typeof flag !== "string") return []
    const isList = kindOf(type) === "TupleType"
    const item =
      isList && type._tag === "Union" && type.types[0]._tag === "TupleType" ? type.types[0].rest[0]?.type : type
    const kinds = { isList, isNumber: kindOf(type) === "NumberKeyword", choices: literalsOf(item ?? type) }
    return [{ field: String(name), flag, description: String(description), ...kinds }]
  })
