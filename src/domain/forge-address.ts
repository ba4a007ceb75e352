/** Which forge serves a remote. A host is sent a token only if it is GitHub's own, or the user has named its kind. */

export interface ForgeRepository {
  readonly kind: "github" | "gitea"
  /** The forge's web address, with no credentials and no slash at its end. */
  readonly url: string
  readonly owner: string
  readonly name: string
}

export interface ForgeSettings {
  readonly forge?: "github" | "gitea" | "forgejo" | "none"
  readonly forgeUrl?: string
}

/** The variables from which `gh` and spex take a forge's token. */
export const forgeTokenVariables = [
  "GH_TOKEN",
  "GITHUB_TOKEN",
  "GH_ENTERPRISE_TOKEN",
  "GITHUB_ENTERPRISE_TOKEN",
  "GITEA_TOKEN",
  "FORGEJO_TOKEN"
] as const

/** A remote's address may hold a user and a token. */
export const withoutCredentials = (text: string) => text.replace(/(?<=:\/\/)[^/\s]*@/g, "")

/** Git takes a URL, `host:path` for SSH, or a local path. */
export const parseRemote = (address: string) => {
  const bare = withoutCredentials(address)
  const asUrl = bare.includes("://") ? bare : bare.replace(/^(?:[^/@]*@)?([^/:]+):/, "ssh://$1/")
  const [, scheme = "", host = "", port = "", path = bare] =
    /^([a-z][\w+.-]*):\/\/(\[.*?\]|[^/:]*)(:\d+)?(.*)$/i.exec(asUrl) ?? []
  const folders = path.split("/").filter(Boolean)
  const [name = "", owner = ""] = [folders.pop()?.replace(/\.git$/i, ""), folders.pop()]
  const url = /^https?$/i.test(scheme) ? [`${scheme}://${host}${port}`, ...folders].join("/") : `https://${host}`
  return { host: host.toLowerCase(), url, owner, name }
}

/** Null for a remote on which spex can't open a pull request. */
export const forgeOf = (address: string, { forge, forgeUrl }: ForgeSettings): ForgeRepository | null => {
  const { host, url, owner, name } = parseRemote(address)
  const isGitHub = /^((ssh|www)\.)?github\.com$/.test(host)
  const named = forge ?? (isGitHub ? "github" : "none")
  const served = forgeUrl?.replace(/\/+$/, "") ?? (isGitHub ? "https://github.com" : host && url)
  if (named === "none" || served === "" || owner === "") return null
  return { kind: named === "github" ? "github" : "gitea", url: served, owner, name }
}

/** Wraps a shell command that runs a worker's code, so that the command gets no forge token. */
export const withoutForgeTokens = (command: string) => `unset ${forgeTokenVariables.join(" ")}; ${command}`
