/** The steps of a script, and what an API needs in order to play them. */

export type Step =
  /** A shell command. With `escalate` as its reason, it asks to run outside the sandbox. */
  | { readonly run: string; readonly escalate?: string; readonly yieldMs?: number }
  /** Arguments for spex, run with the command that the agent was taught. */
  | { readonly spex: string }
  /** A sub-agent's task. Only the real models' sub-agents have a name. */
  | { readonly spawn: string; readonly name?: string }
  /** Any other of the agent's tools. */
  | { readonly tool: string; readonly input: object; readonly namespace?: string }
  | { readonly say: string }
  /** These server-sent events, in the API's own form, in place of a reply. */
  | { readonly events: ReadonlyArray<{ readonly type: string }> }
  /** An HTTP error: 500, or the one that is given. */
  | { readonly fail: true | HttpError }

/** A step that each API has its own form of. */
export type Action = Exclude<Step, { fail: unknown } | { events: unknown }>

export interface HttpError {
  readonly status: number
  /** The API's own name for the error, such as `rate_limit_error`. */
  readonly type?: string
  readonly message?: string
  readonly headers?: Readonly<Record<string, string>>
}

type Parts = ReadonlyArray<{ readonly text?: string; readonly encrypted_content?: string }>

/** One entry of a conversation, in the shape of the Responses API whichever API it came in by. */
export interface ConversationItem {
  readonly type: string
  readonly role?: string
  readonly content?: Parts
  readonly output?: string | Parts
}

export interface Reply {
  readonly id: string
  readonly conversation: string
  /** How many tokens of the input it says were read from the cache, beside the 100 that weren't. */
  readonly cachedTokens: number
}

/** How one API is spoken: the conversation in a request, and the server-sent events that answer it with a step. */
export type Dialect = (body: unknown) => {
  readonly input: ReadonlyArray<ConversationItem>
  readonly model: string | undefined
  readonly effort: string | undefined
  readonly events: (step: Action, reply: Reply) => ReadonlyArray<{ readonly type?: string }>
}

export const taughtCommand = (conversation: string) =>
  /^(['/].*) session (ask|verdict approve) --note/m.exec(conversation)?.[1] ?? "spex-was-never-taught"
