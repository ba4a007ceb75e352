import type { SessionId } from "./ids.ts"
import { shortId } from "./naming.ts"

/** Written by `init`. Its presence is what makes a repository initialised. */
export const projectFile = (stateDir: string) => `${stateDir}/project.json`

export const worktreesFolder = (stateDir: string) => `${stateDir}/worktrees`

export const worktreePath = (stateDir: string, id: SessionId) => `${worktreesFolder(stateDir)}/${shortId(id)}`

/** All that a reviewer can write besides its caches. It is there only while the tree is a reviewer's. */
export const verdictFolder = (worktree: string) => worktree.replace(/\/worktrees(?=\/[^/]+$)/, "/verdicts")

/** Files that belong to one session and go with its record. */
export const runFolder = (stateDir: string, id: SessionId) => `${stateDir}/runs/${id}`

/**
 * The hook script can't parse or hash anything cheaply, so what it needs to know about a working tree is kept as files
 * in a folder whose path mirrors the tree's own.
 */
export const hintsFolder = (home: string, tree: string) => `${home}/marks${tree}/.spex-marks`

/** Says that someone else's Stop hook runs for this session too, and may send the agent back after spex's let it go. */
export const sharedStopFile = (stateDir: string, id: SessionId) => `${runFolder(stateDir, id)}/stop-is-shared`

/** Written last, so that a preparation of the worktree which was killed is not taken for a whole one. */
export const preparedFile = (stateDir: string, id: SessionId) => `${runFolder(stateDir, id)}/worktree-ready`

/** A closed session's ignored files. It lies outside the project's state, so that only the user ever deletes it. */
export const keptFolder = (home: string, project: string, id: SessionId) => `${home}/kept/${project}/${id}`

/** What hooks and workers run as `spex`. */
export const workerScriptIn = (home: string) => `${home}/bin/spex`

/** What runs inside every sandbox, for all projects. */
export const scriptsFolder = (home: string) => `${home}/bin/sandbox`

/** Holds spex's skill, for an agent that is given it from outside the worktree. */
export const skillsFolder = (home: string) => `${home}/bin/skills`

/** Holds the supervisor's receipt, its log and its pinned settings. */
export const queueFolder = (stateDir: string) => `${stateDir}/queue`
