import { Config, Effect, Redacted } from "effect"
import { LoginChanged, NotLoggedIn } from "../../domain/errors/index.ts"
import { AppServer, Processes } from "../../services/index.ts"
import type { Connection, Login } from "./client/contract.ts"

const keyVariables = ["CODEX_API_KEY", "OPENAI_API_KEY"]

const isSet = (name: string) =>
  Effect.map(
    Effect.orElseSucceed(Config.string(name), () => ""),
    Boolean
  )

/** `codex exec` takes a key from the environment, so its users may never have logged in. */
export const notLoggedIn = Effect.map(Effect.filter(keyVariables, isSet), ([ignored]) =>
  ignored === undefined
    ? new NotLoggedIn({ login: "codex login" })
    : new NotLoggedIn({ login: `printenv ${ignored} | codex login --with-api-key`, ignored })
)

/** What a server would hold if it started now, in the same Codex home. */
const storedLogin = ({ home }: Connection, command: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const resolved = yield* (yield* Processes).resolve(command)
    return yield* (yield* (yield* AppServer).temporary(resolved, home === null ? {} : { CODEX_HOME: home })).login
  }).pipe(Effect.scoped)

const isSame = (a: Login, b: Login) => a.kind === b.kind && Redacted.value(a.identity) === Redacted.value(b.identity)

/**
 * A server keeps its credentials through a logout and a new login. It can be handed a new key between turns, but
 * never an account.
 */
export const requireCurrentLogin = Effect.fn("requireCurrentLogin")(function* (
  connection: Connection,
  command: ReadonlyArray<string>
) {
  const held = yield* connection.login
  if (held.kind === "notNeeded" || held.isInFile) return
  const stored = yield* storedLogin(connection, command)
  if (stored.kind === "missing") return yield* Effect.flatMap(notLoggedIn, Effect.fail)
  if (stored.kind === "notNeeded" || isSame(held, stored)) return
  if (stored.kind === "account" || (yield* connection.anyTurnRunning)) return yield* new LoginChanged({})
  yield* connection.useApiKey(stored.identity)
})
