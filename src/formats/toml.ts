import { Either } from "effect"
import { parse, TomlError } from "smol-toml"
import { ConfigInvalid } from "../domain/errors/index.ts"

/** An error gives the line and never its text, which may hold a key. */
export const parseToml = (file: string, text: string) =>
  Either.try({
    try: (): Readonly<Record<string, unknown>> => parse(text.replace(/^\ufeff/, "")),
    catch: (cause) =>
      new ConfigInvalid({
        file,
        line: cause instanceof TomlError ? cause.line : null,
        detail: (cause instanceof Error ? cause.message : String(cause)).replace(/\n.*/s, "")
      })
  })
