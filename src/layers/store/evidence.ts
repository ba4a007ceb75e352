/** The files that still say what a session is when its record can't, and the damaged files that mending replaces. */
import * as fs from "node:fs"
import { basename, join } from "node:path"
import { Either, Schema } from "effect"
import { decoder, jsonDecoder } from "../../domain/decode.ts"
import type { NativeId, SessionId } from "../../domain/ids.ts"
import { Identity, identityOf } from "../../domain/record/identity.ts"
import type { Session } from "../../domain/record/session.ts"
import { runFolder } from "../../domain/state-paths.ts"
import { listFolder, makePrivateFolder, nonce, readText, syncFolder, withOpen, writeIfChanged } from "../node/disk.ts"
import { recordVersion } from "./record-file.ts"
import { identityFromVersion1 } from "./upgrades.ts"

const decodeSpare = jsonDecoder(
  Schema.Struct({
    version: Schema.Literal(1, 2),
    identity: Schema.Record({ key: Schema.String, value: Schema.Unknown })
  })
)
const decodeIdentity = (text: string) =>
  Either.flatMap(decodeSpare(text), ({ version, identity }) =>
    decoder(Identity)(version === 1 ? identityFromVersion1(identity) : identity)
  )
const decodeVersion = jsonDecoder(Schema.Struct({ version: Schema.Number }))

export const identityFile = (stateDir: string, id: SessionId) => join(runFolder(stateDir, id), "identity.json")

export const nativeFile = (stateDir: string, nativeId: NativeId) =>
  join(stateDir, "natives", `${encodeURIComponent(nativeId)}.id`)

export const textIfReadable = (file: string) => Either.getOrNull(Either.try(() => readText(file)))

/** Compares with the file on disk, so any write of the record also replaces a spare copy that is missing or damaged. */
export const saveIdentity = (stateDir: string, session: Session) =>
  writeIfChanged(identityFile(stateDir, session.id), identityText(session))

export const identityText = (session: Session) => `${JSON.stringify({ version: 2, identity: identityOf(session) })}\n`

export const readIdentity = (stateDir: string, id: SessionId) => {
  const identity = Either.getOrNull(decodeIdentity(textIfReadable(identityFile(stateDir, id)) ?? ""))
  return identity?.id === id ? identity : null
}

/** The agent ids that the index gives to a session, newest first. */
export const indexedNativeIds = (stateDir: string, id: SessionId) =>
  listFolder(join(stateDir, "natives"))
    .map((name) => join(stateDir, "natives", name))
    .filter((file) => file.endsWith(".id") && textIfReadable(file) === id)
    .sort((a, b) => fs.statSync(b).mtimeMs - fs.statSync(a).mtimeMs)
    .map((file) => decodeURIComponent(basename(file, ".id")))

/** A record that can't be opened, or that a later release wrote, may be perfectly sound. */
export const isGarbled = (recordFile: string) => {
  const text = textIfReadable(recordFile)
  return text !== null && (Either.getOrNull(decodeVersion(text))?.version ?? 1) <= recordVersion
}

/** Keeps a file where closing its session doesn't remove it, and says where. Null if there is no such file. */
export const keepDamaged = (stateDir: string, id: SessionId, file: string) => {
  if (!fs.existsSync(file)) return null
  const folder = join(stateDir, "damaged", id)
  const kept = join(folder, `${nonce()}-${basename(file)}`)
  makePrivateFolder(folder)
  // Moving leaves a moment with no file at all, so a file is moved only if it can't be copied.
  if (textIfReadable(file) === null) fs.renameSync(file, kept)
  else {
    fs.copyFileSync(file, kept)
    withOpen(kept, "r", fs.fsyncSync)
  }
  syncFolder(folder)
  return kept
}
