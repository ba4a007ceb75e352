/** What to tell the user when the sandbox may be why a command failed. */
import { privateConfigFile } from "../config.ts"

/** A setting as it is written in the user's file. */
export const lineToAdd = (setting: string, values: ReadonlyArray<string>) =>
  `"${setting}": ${JSON.stringify(values).replaceAll('","', '", "')} to ${privateConfigFile}`

/** Ubuntu 24.04 keeps user namespaces from a program that has no profile, and bubblewrap's is not loaded by default. */
export const appArmorRemedy =
  'Run "sudo apt install bubblewrap apparmor-profiles", and then "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict ' +
  '/etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict". That profile covers only /usr/bin/bwrap.'

export const looksLikeAppArmor = (said: string) =>
  /RTM_NEWADDR: Operation not permitted|setting up uid map: Permission denied/.test(said)

const refusedWrite = /^.*(read-only file system|EROFS).*$/im

const needsMore = /network is unreachable|ENETUNREACH|EAI_AGAIN|could not resolve host|docker(\.sock| daemon)/i

export interface Refusals {
  readonly hosts: ReadonlyArray<string>
  readonly hiddenPaths: ReadonlyArray<string>
  readonly hiddenVariables: ReadonlyArray<string>
}

/** Null unless the proxy refused a host, or the output speaks of something that the sandbox withholds. */
export const adviceFor = (output: string, { hosts, hiddenPaths, hiddenVariables }: Refusals) => {
  const words = new Set(output.match(/\w+/g))
  const hidden = [
    ...hiddenPaths.filter((path) => output.includes(path)),
    ...hiddenVariables.filter((name) => words.has(name))
  ]
  const written = /\/[^\s'"`‘’:,]+/.exec(refusedWrite.exec(output)?.[0].replace(/^\S+: /, "") ?? "")?.[0]
  const ownRights = `To run setup and check with your own rights, add "checkSandbox": false to ${privateConfigFile}.`
  const advice = [
    hosts.length > 0 && `The sandbox refused ${hosts.join(", ")}. To allow that, add ${lineToAdd("hosts", hosts)}.`,
    hidden.length > 0 && `The sandbox hides ${hidden.join(", ")}. To show that, add ${lineToAdd("expose", hidden)}.`,
    refusedWrite.test(output) &&
      `The sandbox refused a write${written ? ` to ${written}` : ""}: only the tree, its caches and $TMPDIR can be written. ${ownRights}`,
    hosts.length === 0 &&
      needsMore.test(output) &&
      `The sandbox has no Docker, and reaches the network only through $HTTPS_PROXY. ${ownRights}`
  ]
  return advice.filter(Boolean).join(" ") || null
}
