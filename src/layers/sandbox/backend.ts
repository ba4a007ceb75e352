/** What spex needs of a program that makes sandboxes. */
import type { SandboxPolicy } from "../../domain/sandbox/policy.ts"

/** One use of the sandbox, once its folders and its proxy are ready. */
export interface Enclosure {
  readonly policy: SandboxPolicy
  /** A folder that the sandbox can't write, with the sockets that lead out of it. */
  readonly sockets: string
  /** The user's whole network. */
  readonly network: boolean
  /** A second sandbox is to be made inside it. */
  readonly holdsAnother?: boolean
  /** Folders to lay over others, for a backend that `hasLayers`. Writes go to `upper`, and `work` is the kernel's. */
  readonly layers: ReadonlyArray<{
    readonly at: string
    readonly lower: string
    readonly upper: string
    readonly work: string
  }>
}

export interface Backend {
  readonly program: string
  /** It can show a folder as writable, and keep the writes elsewhere. */
  readonly hasLayers: boolean
  /** Where a sandbox with a loopback of its own finds `sockets`. Null if it shares the machine's loopback. */
  readonly socketsAt: string | null
  /** The words before the command's own. */
  readonly enclose: (enclosure: Enclosure) => ReadonlyArray<string>
  /** The words that make a sandbox inside one of these, with other sockets and with more paths hidden. Null if it can't. */
  readonly encloseAgain: ((sockets: string, hidden: ReadonlyArray<string>) => ReadonlyArray<string>) | null
  /** The temp folder's path inside. */
  readonly tempOf: (policy: SandboxPolicy) => string
}
