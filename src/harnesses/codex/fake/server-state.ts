import type { AgentRequest, Decision } from "../../../domain/approval.ts"
import type { Activity } from "../../../domain/observation.ts"
import type { ProcessIdentity, Receipt } from "../../../domain/process.ts"
import type { Message } from "../../../domain/record/outbox.ts"
import type { HookListing, ThreadEvent, ThreadSettings, Turn } from "../client/contract.ts"

export interface FakeThread {
  loaded: boolean
  /** The settings that the thread was last loaded with. */
  settings: ThreadSettings
  /** The saved conversation. */
  readonly saved: Array<Message & { readonly kind?: Activity["kind"] }>
  /** Steers that the running turn has not read. Codex drops them if the turn is cut short. */
  unread: Array<Message>
  turn: Turn | null
  running: boolean
  lockedElsewhere: boolean
  /** For a sub-agent's thread, the parent thread. */
  parent?: string
}

interface Processes {
  readonly table: Map<number, unknown>
  readonly start: (name: string) => ProcessIdentity
}

export const fakeServerState = (processes: Processes) => {
  const state = {
    receipt: null as Receipt | null,
    /**
     * Counts the server's runs. The count stands for the socket's change time; the inode stays the same, as a real one
     * can.
     */
    run: 0,
    threads: new Map<string, FakeThread>(),
    hooks: { hooks: [], problems: [] } as HookListing,
    /** What running turns wait for, and the decisions that they were given. */
    requests: [] as Array<AgentRequest>,
    decisions: new Map<string, Decision>(),
    /** Connections that are told of each turn's end, and of the server's. */
    listeners: new Set<(event: ThreadEvent | null) => void>(),
    /** Whether a thread's state shows that it waits. */
    flagsRequests: true,
    loggedIn: true,
    refusesSpawn: false,
    refusesConnections: false,
    /** The server takes calls and never answers. */
    silent: false,
    /** Methods that the server refuses, and features that it keeps off. */
    refuses: new Set<string>(),
    /** Methods that take effect, but whose reply is lost. */
    dropsReplyTo: new Set<string>(),

    spawn: (command: ReadonlyArray<string>) => {
      state.run++
      state.receipt = { version: 4, ...processes.start("server"), command, members: [] }
    },
    unload: (thread: FakeThread) => Object.assign(thread, { loaded: false, running: false, unread: [] }),
    /** SIGKILL: the receipt stays, and a running turn is left with no end. */
    kill: () => {
      processes.table.delete(state.receipt?.pid ?? 0)
      state.threads.forEach(state.unload)
      for (const listener of state.listeners) listener(null)
    },
    endTurn: (thread: FakeThread, status: Turn["status"], error: string | null = null, failure?: Turn["failure"]) => {
      if (thread.running && thread.turn)
        Object.assign(thread, { running: false, unread: [], turn: { id: thread.turn.id, status, error, failure } })
      for (const [threadId, one] of state.threads) {
        if (one === thread) for (const listener of state.listeners) listener({ threadId, kind: "state" })
      }
    }
  }
  return state
}
