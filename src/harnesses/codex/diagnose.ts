import { Effect, Either } from "effect"
import { type Finding, failed, fine, problem, warning } from "../../domain/finding.ts"
import { requireOurHooks, surfaceId } from "./hooks.ts"
import { notLoggedIn } from "./login.ts"
import { privateServer } from "./private-server.ts"
import { projectHooks, selfStartedLimit } from "./thread-hooks.ts"
import { readOnlyLimit } from "./trust.ts"

/** Has Codex itself check the setup, through a private server that ends afterwards. */
export const diagnose = Effect.fn("diagnose")(function* (command: ReadonlyArray<string>) {
  const codex = yield* privateServer(command)
  const [login, trust] = [`${surfaceId} login`, `${surfaceId} trust`]
  const [limit, readOnly] = [yield* selfStartedLimit(codex), yield* codex.readOnlyConfig]
  const untrusted =
    readOnly === null
      ? problem(trust, "Codex no longer trusts some of spex's hooks.", 'Run "spex init".', "init")
      : warning(trust, readOnlyLimit(readOnly).detail, readOnlyLimit(readOnly).remedy)
  return [
    (yield* codex.loggedIn) ? fine(login, "ready to call its model") : failed(login, yield* notLoggedIn),
    Either.match(requireOurHooks(yield* projectHooks(codex, command)), {
      onLeft: (error) => failed(trust, error, "init"),
      onRight: (ours): Finding =>
        ours.every(({ trusted }) => trusted) ? fine(trust, "Codex loads and trusts every spex hook") : untrusted
    }),
    ...(limit === null ? [] : [warning(trust, limit.detail, limit.remedy)])
  ]
}, Effect.scoped)
