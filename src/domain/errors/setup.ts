import { count, shortId } from "../naming.ts"
import { failure, sentence } from "./failure.ts"

export class NotARepository extends failure(
  "NotARepository",
  (f: { path: string }) => `${f.path} is not inside a git repository.`
) {}

export class UnsupportedRepository extends failure(
  "UnsupportedRepository",
  (f: { path: string; problem: string }) => `The repository at ${f.path} ${f.problem}.`
) {}

export class NotInitialised extends failure(
  "NotInitialised",
  (f: { path: string; harness?: string }) =>
    `spex is not set up ${f.harness === undefined ? "" : `for ${f.harness} `}in ${f.path}.`
) {}

export class CommandMissing extends failure(
  "CommandMissing",
  (f: { command: string }) => `The program "${f.command}" was not found.`
) {}

export class LoginUnusable extends failure(
  "LoginUnusable",
  (f: { agent: string; why: string }) => `${f.agent}'s login can't be used in the sandbox: ${sentence(f.why)}`
) {}

export class NotLoggedIn extends failure(
  "NotLoggedIn",
  (f: { login: string; ignored?: string }) =>
    `The agent is not logged in${f.ignored ? `, and its server doesn't read ${f.ignored}` : ""}: it needs "${f.login}".`
) {}

export class LoginChanged extends failure(
  "LoginChanged",
  (_: object) => "You have logged in again since this project's server started, and it still holds the earlier login."
) {}

export class AgentTooOld extends failure(
  "AgentTooOld",
  (f: { agent: string; version: string; minimum: string }) =>
    `${f.agent} ${f.version} is too old: spex needs ${f.minimum} or later.`
) {}

export class ProfileUnsupported extends failure(
  "ProfileUnsupported",
  (f: { command: string }) => `"${f.command}" passes --profile, which Codex's server doesn't take.`
) {}

export class InSandbox extends failure(
  "InSandbox",
  (f: { command: string }) =>
    `This is an agent's sandbox, where "spex ${f.command}" can neither see nor change the sessions.`
) {}

export class NoAgentSandbox extends failure(
  "NoAgentSandbox",
  (f: { detail: string }) => `The agent's sandbox can't be switched on: ${sentence(f.detail)}`
) {}

export class HooksWouldNotRun extends failure(
  "HooksWouldNotRun",
  (f: { detail: string }) => `The agent would run without spex's hooks: ${sentence(f.detail)}`
) {}

export class ServerMismatch extends failure(
  "ServerMismatch",
  (f: { running: ReadonlyArray<string>; wanted: ReadonlyArray<string> }) =>
    `This project's server runs "${f.running.join(" ")}", but the launcher asks for "${f.wanted.join(" ")}".`
) {}

export class ChecksFailed extends failure(
  "ChecksFailed",
  (f: { problems: number }) => `spex doctor found ${count(f.problems, "problem")}.`
) {}

export class SessionsRemain extends failure(
  "SessionsRemain",
  (f: { reasons: ReadonlyArray<string> }) => `Some sessions still hold work: ${f.reasons.join("; ")}.`
) {}

export class TurnsRunning extends failure(
  "TurnsRunning",
  (f: { ids: ReadonlyArray<string> }) => `A restart would cut the turns of ${f.ids.map(shortId).join(", ")}.`
) {}

export class RepositoryMoved extends failure(
  "RepositoryMoved",
  (f: { from: string }) => `This repository has sessions that were started when it was at ${f.from}.`
) {}
