import { Either, ParseResult, Schema } from "effect"

/** The first thing wrong with a value, as a path into it and a phrase. */
export const firstIssue = (error: ParseResult.ParseError) => {
  const issues = ParseResult.ArrayFormatter.formatErrorSync(error)
  const deepest = issues.reduce((best, issue) => (issue.path.length > best.path.length ? issue : best))
  const path = deepest.path.map((key) => (typeof key === "number" ? key : String(key)))
  return { path, detail: path.length === 0 ? deepest.message : `"${path.join(".")}": ${deepest.message}` }
}

/** Decodes a value, or says in a phrase what is wrong with it. */
export const decoder = <A, I>(schema: Schema.Schema<A, I>) => {
  const decode = Schema.decodeUnknownEither(schema)
  return (value: unknown): Either.Either<A, string> =>
    Either.mapLeft(decode(value), (error) => firstIssue(error).detail)
}

/** The same for JSON text that a program wrote. */
export const jsonDecoder = <A, I>(schema: Schema.Schema<A, I>) => {
  const decode = decoder(schema)
  return (text: string) =>
    Either.flatMap(Either.try({ try: (): unknown => JSON.parse(text), catch: () => "it is not valid JSON" }), decode)
}
