/**
 * bubblewrap gives up if a socket or a file goes between being listed and being hidden, as when one of the user's programs
 * ends. No option makes it go on, so a sandbox that ends before its command has begun is made again from a new list.
 */

import { join } from "node:path"
import { Effect, Either } from "effect"
import { shellWord } from "../../domain/naming.ts"
import type { OpenSandbox } from "../../services/index.ts"
import { nonce } from "../node/disk.ts"
import { entryAt } from "../node/tree.ts"

/** For a machine whose sockets never stop changing. Otherwise the attempts end once the same script has failed twice. */
const mostAttempts = 20

/** The first step inside a sandbox. The file is closed again at once, so no command can empty it and be run twice. */
export const markEntered = "echo >&9 || exit; exec 9>&-"

/** `scriptFor` gives a script whose sandbox starts with `markEntered`. No sandbox can write `scratch`. */
export const untilEntered =
  (scratch: string, scriptFor: (command: string, cwd: string) => string): OpenSandbox["confine"] =>
  (command, cwd, start, ended) =>
    Effect.gen(function* () {
      for (let attempt = 1, failed = ""; ; attempt++) {
        const [mark, script] = [join(scratch, `entered-${nonce()}`), scriptFor(command, cwd)]
        const marked = () => entryAt(mark)?.size
        const started = yield* Effect.either(start(`exec 9>${shellWord(mark)}; ${script}`))
        if (ended !== undefined && Either.isRight(started))
          yield* Effect.race(ended(started.right), Effect.repeat(Effect.sleep(5), { until: () => Boolean(marked()) }))
        // Only an empty file proves that the sandbox was tried and the command never ran.
        if (marked() !== 0 || script === failed || attempt === mostAttempts) return yield* started
        failed = script
      }
    })
