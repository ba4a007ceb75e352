import { Effect } from "effect"
import { GitFailed } from "../../domain/errors/index.ts"
import { forgeTokens, neutralEnvironment } from "../node/environment.ts"
import { type RunOptions, run } from "../node/run.ts"

/** Hook and monitor paths may be relative, and would then name files in a worker's tree. */
const inert = ["core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"]

export interface GitOptions extends Omit<RunOptions, "cwd"> {
  /** `name=value` settings, as for `git -c`. */
  readonly config?: ReadonlyArray<string>
  /** Leaves `core.hooksPath` as the user has it. Only for the user's own checkout. */
  readonly ownHooks?: boolean
}

/** Runs git for its exit code too. Codes above 1 are failures. */
export const gitResult = (cwd: string, args: ReadonlyArray<string>, options: GitOptions = {}) =>
  Effect.suspend(() => {
    const failed = (detail: string, cause?: Error) => new GitFailed({ command: args[0] ?? "", detail, cause })
    const config = [
      ...inert,
      ...(options.ownHooks ? [] : ["core.hooksPath=/dev/null"]),
      ...(options.config ?? [])
    ].flatMap((setting) => ["-c", setting])
    const env = neutralEnvironment({
      ...forgeTokens(),
      GIT_OPTIONAL_LOCKS: "0",
      GIT_TERMINAL_PROMPT: "0",
      LC_ALL: "C",
      ...options.env
    })
    return run(["git", "-C", cwd, ...config, ...args], { ...options, cwd: "/", env }).pipe(
      Effect.mapError((error) => failed(error.message, error)),
      Effect.filterOrFail(
        ({ exitCode }) => exitCode <= 1,
        ({ exitCode, stderr }) => failed(stderr || `exit code ${exitCode}`)
      )
    )
  })

/** Runs git for its output. */
export const git = (cwd: string, args: ReadonlyArray<string>, options: GitOptions = {}) =>
  Effect.flatMap(gitResult(cwd, args, options), ({ exitCode, stdout, stderr }) =>
    exitCode === 0 ? Effect.succeed(stdout) : new GitFailed({ command: args[0] ?? "", detail: stderr || "exit code 1" })
  )

/** Asks git for one line, where exit code 1 means that there is none. */
export const gitLine = (cwd: string, args: ReadonlyArray<string>, options: GitOptions = {}) =>
  Effect.map(gitResult(cwd, args, options), ({ exitCode, stdout }) =>
    exitCode === 0 ? stdout.replace(/\n$/, "") : null
  )

export const commitOf = (cwd: string, revision: string, options: GitOptions = {}) =>
  gitLine(cwd, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`], options)

export const fields = (output: string, separator = "\0") => output.split(separator).filter(Boolean)

/** A file name need not be UTF-8, so names that go back to git or to the disk are read as bytes, with this option. */
export const asBytes = { encoding: "latin1" } as const

export const readable = (name: string) => Buffer.from(name, "latin1").toString()

export const nulList = (items: ReadonlyArray<string>) => items.map((item) => `${item}\0`).join("")

/** `a/b/c` has `a` and `a/b` above it. */
export const foldersAbove = (path: string) => [...path.matchAll(/\/(?=.)/gs)].map(({ index }) => path.slice(0, index))

/** A base is a local branch, or failing that a remote's, as it is for git itself. */
export const baseRefs = (base: string | null) => (base === null ? [] : [`refs/heads/${base}`, `refs/remotes/${base}`])

/** Resolves several revisions with one process. */
export const commitsOf = (cwd: string, revisions: ReadonlyArray<string | null>, options: GitOptions = {}) =>
  git(cwd, ["cat-file", "--batch-check=%(objectname)"], {
    ...options,
    input: revisions.map((revision) => `${revision ?? "refs/.none"}^{commit}\n`).join("")
  }).pipe(Effect.map((out) => fields(out, "\n").map((line) => (/^[0-9a-f]+$/.test(line) ? line : null))))

/** The input of `--stdin` that selects the history of `tips` without that of `others`, of which there may be thousands. */
export const notIn = (tips: ReadonlyArray<string>, others: ReadonlyArray<string>) => ({
  input: [...tips, ...others.map((other) => `^${other}`)].map((line) => `${line}\n`).join("")
})

export const countCommits = (cwd: string, tip: string, without: ReadonlyArray<string>, options: GitOptions = {}) =>
  without.includes(tip)
    ? Effect.succeed(0)
    : git(cwd, ["rev-list", "--count", tip, "--ignore-missing", "--stdin"], { ...options, ...notIn([], without) }).pipe(
        Effect.map(Number)
      )

/** A commit that only spex uses must not fail for want of a configured name. */
export const author = {
  GIT_AUTHOR_NAME: "spex",
  GIT_AUTHOR_EMAIL: "spex@localhost",
  GIT_COMMITTER_NAME: "spex",
  GIT_COMMITTER_EMAIL: "spex@localhost"
}

export const isBare = (commonDir: string) =>
  Effect.map(
    gitLine("/", ["config", "--type=bool", "core.bare"], { env: { GIT_DIR: commonDir } }),
    (value) => value === "true"
  )
