/** The hosts that a session's code may reach. Each is `NAME`, for any port, or `NAME:PORT`. */

export const hostPattern =
  /^([a-z0-9]([\w.-]*[a-z0-9])?|\[[0-9a-f:]+\])(:([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))?$/i

export const partsOf = (host: string) => {
  const [, name = "", port] = /^(.*?)(?::(\d+))?$/.exec(host.toLowerCase()) ?? []
  return { name, port: port === undefined ? null : Number(port) }
}

/** The host of a registry's address, with its port. Null for anything but a web address. */
export const hostOfUrl = (address: string) => {
  const url = URL.canParse(address) ? new URL(address) : null
  if (url === null || !/^https?:$/.test(url.protocol)) return null
  const host = `${url.hostname}:${url.port || (url.protocol === "https:" ? 443 : 80)}`
  return hostPattern.test(host) ? host : null
}

export const admits = (hosts: ReadonlyArray<string>, name: string, port: number) =>
  hosts.map(partsOf).some((host) => host.name === name.toLowerCase() && (host.port ?? port) === port)

export const isLoopback = (name: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(name)

export const isAddress = (name: string) => /^(\d+(\.\d+){3}|\[.*\])$/.test(name)

/** For people: the usual port of `https` goes without saying. */
export const hostsText = (hosts: ReadonlyArray<string>) =>
  hosts.length === 0 ? "no host" : [...new Set(hosts.map((host) => host.replace(/:443$/, "")))].join(", ")
