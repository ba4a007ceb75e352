/** The scripts that run inside every sandbox: spex's own, Codex's and Claude Code's. */

import { shellWord } from "../../domain/naming.ts"
import { scriptsFolder } from "../../domain/state-paths.ts"

/** Where spex's own sandbox has its proxy, on a loopback of its own. */
export const proxyPort = 39_128

/** Where spex's own sandbox has the sockets that lead out of it. The folder exists nowhere else. */
export const socketsAt = "/dev/spex"

/**
 * A sandbox's loopback is its own. This leads each of the listed ports there through the sandbox's proxy to the machine's
 * loopback, since many tools never use a proxy for such an address. In spex's own sandbox it also leads the proxy's
 * port to the proxy's socket. It closes its output once it listens, and ends with the sandbox.
 *
 * bubblewrap misses the death of a spex that is killed just as the sandbox starts. So once nothing serves the proxy's
 * socket, this ends every process that it can see, which in that sandbox are the sandbox's own.
 */
const bridge = `const net = require("net"), { SPEX_LOOPBACK_HOSTS: hosts = "", HTTP_PROXY: address } = process.env
const [, , socket] = process.argv, proxy = new URL(address)
const join = (client, server) => {
  client.on("error", () => server.destroy()).pipe(server.on("error", () => client.destroy())).pipe(client)
}
const tunnel = (path) => (client) => {
  const login = Buffer.from(decodeURIComponent(proxy.username + ":" + proxy.password)).toString("base64")
  const headers = proxy.username ? { "proxy-authorization": "Basic " + login } : {}
  client.on("error", () => {})
  require("http").request({ host: proxy.hostname, port: proxy.port, method: "CONNECT", path, headers: { host: path, ...headers } })
    .on("connect", ({ statusCode }, server, head) => {
      if (statusCode !== 200) return client.destroy(), server.destroy()
      client.write(head)
      join(client, server)
    })
    .on("error", () => client.destroy())
    .end()
}
const listen = (host, port, onClient) =>
  new Promise((done) => net.createServer({ allowHalfOpen: true }, onClient).on("error", done).listen(port, host, done))
const endIfAbandoned = () => {
  const probe = net.connect(socket, () => probe.destroy()).on("error", ({ code }) => {
    if (code !== "ECONNREFUSED" && code !== "ENOENT") return
    try { process.kill(-1, "SIGKILL") } finally { process.exit() }
  })
}
if (socket === "${socketsAt}/proxy" && require("fs").existsSync("${socketsAt}")) setInterval(endIfAbandoned, 2000)
Promise.all([
  socket && listen("127.0.0.1", proxy.port, (client) => join(client, net.connect({ path: socket, allowHalfOpen: true }))),
  ...hosts.split(" ").filter(Boolean).map((host) => {
    const [, name, port] = /^\\[?(.*?)\\]?:(\\d+)$/.exec(host)
    return listen(name === "localhost" ? "127.0.0.1" : name, port, tunnel(host))
  })
]).then(() => {
  require("fs").closeSync(1)
  // Node aborts if a socket gets that number.
  require("fs").openSync("/dev/null", "w")
})
`

/**
 * Runs before each command. The sandbox has set `HTTP_PROXY`, which some tools want under other names. `SPEX_PROXY_SET`
 * keeps a nested shell from doing that again.
 */
const start = (folder: string, node: string) => `# Written by spex, version 1.
[ -z "\${SPEX_BASH_ENV-}" ] || [ -z "\${BASH_VERSION-}" ] || [ ! -r "$SPEX_BASH_ENV" ] || . "$SPEX_BASH_ENV"
case :$PATH: in *:${shellWord(`${folder}/path`)}:*) ;; *) PATH=${shellWord(`${folder}/path`)}:$PATH ;; esac
[ -z "\${SPEX_MAVEN_REPOSITORY-}" ] || case \${MAVEN_OPTS-} in *"=$SPEX_MAVEN_REPOSITORY"*) ;; *)
  export MAVEN_OPTS="\${MAVEN_OPTS:+$MAVEN_OPTS }-Dmaven.repo.local=$SPEX_MAVEN_REPOSITORY" ;;
esac
case \${HTTP_PROXY-} in "\${SPEX_PROXY_SET-}") ;; *localhost:*|*127.0.0.1:*)
  export SPEX_PROXY_SET="$HTTP_PROXY" YARN_HTTP_PROXY="$HTTP_PROXY" YARN_HTTPS_PROXY="$HTTP_PROXY"
  spex_java="-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=\${HTTP_PROXY##*:} -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=\${HTTP_PROXY##*:}"
  export MAVEN_OPTS="\${MAVEN_OPTS:+$MAVEN_OPTS }$spex_java -Daether.connector.http.useSystemProperties=true"
  export GRADLE_OPTS="\${GRADLE_OPTS:+$GRADLE_OPTS }$spex_java"
  # The agents keep private addresses away from their proxies, which are the only way to one.
  [ -z "\${SPEX_PROXIED_ADDRESSES-}" ] || export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1 \\
    npm_config_noproxy=localhost,127.0.0.1,::1 NPM_CONFIG_NOPROXY=localhost,127.0.0.1,::1
  [ -z "\${SPEX_PROXY_SOCKET-}\${SPEX_LOOPBACK_HOSTS-}" ] || [ ! -e /proc/self/ns/net ] ||
    : "$(cd / && NODE_OPTIONS= NODE_USE_ENV_PROXY= exec ${shellWord(node)} ${shellWord(`${folder}/bridge.cjs`)} "\${SPEX_PROXY_SOCKET-}" </dev/null 2>/dev/null &)"
  unset spex_java ;;
esac
`

/**
 * The session's git settings are sealed. For the commands that write settings, this has git take the folder in
 * `SPEX_GIT_SETTINGS` for the repository's own, and read the sealed settings beneath those there.
 */
const git = (folder: string) => `#!/bin/sh
# Written by spex, version 1.
real= rest=$PATH:
while [ -z "$real" ] && [ -n "$rest" ]; do
  next=\${rest%%:*} rest=\${rest#*:}
  [ "$next" = ${shellWord(`${folder}/path`)} ] || [ -d "$next/git" ] || [ ! -x "$next/git" ] || real=$next/git
done
[ -n "$real" ] || { echo "git: command not found" >&2; exit 127; }
writes_settings() {
  [ -n "\${SPEX_GIT_SETTINGS-}" ] || return
  while :; do
    case \${1-} in
    -C) cd "\${2:-.}" 2>/dev/null && shift 2 || return ;;
    -c) [ $# -gt 1 ] && shift 2 || return ;;
    --git-dir*|--bare) return 1 ;;
    -*) shift ;;
    branch|config|remote) command=$1; [ "$("$real" rev-parse --absolute-git-dir 2>/dev/null)" = "$SPEX_GIT_DIR" ]; return ;;
    *) return 1 ;;
    esac
  done
}
here=$PWD
if writes_settings "$@"; then
  sealed=$(printf '%s\\n' "\${SPEX_GIT_SETTINGS%/*}/config" | sed "s/'/'\\\\\\\\''/g")
  # Read once more as the last word on each setting, the folder's file would give every remote its address twice.
  [ "$command" != remote ] || GIT_CONFIG_PARAMETERS=
  export GIT_COMMON_DIR="$SPEX_GIT_SETTINGS" GIT_CONFIG_PARAMETERS="'include.path=$sealed' \${GIT_CONFIG_PARAMETERS-}"
fi
[ "$PWD" = "$here" ] || cd "$here" || exit
exec "$real" "$@"
`

/** zsh has no variable that names one more start-up file, only one that names the folder of them all. */
const zshFile = (folder: string, name: string) => `# Written by spex, version 1.
ZDOTDIR=\${SPEX_ZDOTDIR:-$HOME}
[ ! -r "$ZDOTDIR/${name}" ] || . "$ZDOTDIR/${name}"
export SPEX_ZDOTDIR=$ZDOTDIR ZDOTDIR=${shellWord(folder)}
. "$ZDOTDIR/start.sh"
`

/** By path. */
export const sandboxScripts = (home: string, node: string) => {
  const folder = scriptsFolder(home)
  const zsh = [".zshenv", ".zprofile", ".zshrc", ".zlogin"].map((name) => [name, zshFile(folder, name)] as const)
  return Object.entries({
    "start.sh": start(folder, node),
    "bridge.cjs": bridge,
    "path/git": git(folder),
    ...Object.fromEntries(zsh)
  }).map(([name, text]) => [`${folder}/${name}`, text] as const)
}
