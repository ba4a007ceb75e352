import { Context } from "effect"

/** This copy of spex, and where it keeps its state. */
export class Installation extends Context.Tag("spex/Installation")<
  Installation,
  {
    readonly home: string
    readonly userHome: string
    readonly node: string
    /** The `spex` binary's own file. */
    readonly entry: string
    readonly version: string
  }
>() {}

/** The repository that a command runs in. Every path is real and absolute. */
export class Project extends Context.Tag("spex/Project")<
  Project,
  {
    /** The main checkout. */
    readonly root: string
    /** The git folder that all of its worktrees share. */
    readonly commonDir: string
    readonly stateDir: string
    readonly cwd: string
    /** The working tree that holds `cwd`. */
    readonly tree: string
    /** Whether spex made that tree for a session. */
    readonly inSessionTree: boolean
  }
>() {}
