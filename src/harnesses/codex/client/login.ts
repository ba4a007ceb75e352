import { Effect, Either, Redacted, Schema } from "effect"
import { jsonDecoder } from "../../../domain/decode.ts"
import { readText } from "../../../layers/node/disk.ts"
import type { Call } from "./call.ts"
import type { Connection, Login } from "./contract.ts"
import { maybe, Text } from "./protocol.ts"

const decodeClaims = jsonDecoder(
  Schema.Struct({
    "https://api.openai.com/auth": Schema.Struct({ chatgpt_account_id: maybe(Text), chatgpt_user_id: maybe(Text) })
  })
)

/** A ChatGPT token is renewed from time to time, so it stands for the account that it names. A key stands for itself. */
const accountOf = (token: string) =>
  Either.match(decodeClaims(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()), {
    onLeft: () => token,
    onRight: ({ "https://api.openai.com/auth": ids }) => `${ids.chatgpt_account_id} ${ids.chatgpt_user_id}`
  })

const isInFile = (codexHome: string | null, token: string) =>
  Effect.try(
    () => codexHome !== null && readText(`${codexHome}/auth.json`)?.includes(JSON.stringify(token)) === true
  ).pipe(Effect.orElseSucceed(() => false))

/** `account/read` would give some of these facts, but with a ChatGPT login it fails whenever the network does. */
export const logins = (call: Call, codexHome: string | null): Pick<Connection, "login" | "loggedIn" | "useApiKey"> => {
  const login = Effect.gen(function* () {
    const status = yield* call("getAuthStatus", { includeToken: true, refreshToken: false })
    const token = status.authToken ?? ""
    const held = status.authMethod === "apikey" ? "apiKey" : status.authMethod ? "account" : "missing"
    return {
      kind: status.requiresOpenaiAuth === false ? "notNeeded" : held,
      identity: Redacted.make(accountOf(token)),
      isInFile: token !== "" && (yield* isInFile(codexHome, token))
    } satisfies Login
  })
  return {
    login,
    loggedIn: Effect.map(login, ({ kind }) => kind !== "missing"),
    useApiKey: (key) => Effect.asVoid(call("account/login/start", { type: "apiKey", apiKey: Redacted.value(key) }))
  }
}
