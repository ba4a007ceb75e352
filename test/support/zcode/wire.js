import { randomUUID } from "node:crypto"
import { crc32 } from "node:zlib"

const MAX_FRAME_BYTES = 1024 * 1024
const FRAGMENT_BYTES = 512 * 1024

/** The notifications that carry one frame. Fragments are cut by bytes, so one may end inside a character. */
export function toWire(frame) {
  const { topic, subscriptionId } = frame
  const logical = { logicalFrameId: randomUUID(), logicalFrameOrdinal: 1 }
  const envelope = { wireVersion: 3, deliveryKind: "initial", ...logical, topic, subscriptionId }
  const whole = { ...envelope, kind: "complete", frame }
  if (Buffer.byteLength(JSON.stringify(whole)) <= MAX_FRAME_BYTES) return [whole]
  const bytes = Buffer.from(JSON.stringify(frame))
  const fragmentCount = Math.ceil(bytes.length / FRAGMENT_BYTES)
  const checksum = { algorithm: "crc32", value: crc32(bytes).toString(16).padStart(8, "0") }
  return Array.from({ length: fragmentCount }, (_, fragmentIndex) => ({
    ...envelope,
    kind: "fragment",
    fragmentIndex,
    fragmentCount,
    logicalBytes: bytes.length,
    checksum,
    dataBase64: bytes.toString("base64", fragmentIndex * FRAGMENT_BYTES, (fragmentIndex + 1) * FRAGMENT_BYTES)
  }))
}
