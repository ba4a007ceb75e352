import { refusalExitCode } from "../../domain/hook.ts"
import { shellWord } from "../../domain/naming.ts"
import { channelVariable, observingVariable } from "../../domain/variables.ts"

interface Places {
  readonly home: string
  readonly node: string
  readonly entry: string
}

/** What a worker runs. If Node or spex has moved, it falls back to the one on `PATH`. */
export const workerScript = ({ home, node, entry }: Places) => `#!/bin/sh
# Written by spex, version 1.
SPEX_HOME=${shellWord(home)}; export SPEX_HOME
unset NODE_OPTIONS
node=${shellWord(node)} entry=${shellWord(entry)}
[ -x "$node" ] || node=$(command -v node)
[ -r "$entry" ] || entry=$(command -v spex)
[ -n "$node" ] && [ -n "$entry" ] && [ "$entry" != "$0" ] && exec "$node" "$entry" "$@"
echo "spex: Node or spex has moved. Run 'spex doctor --fix'." >&2
exit 127
`

/** A hook in the sandbox can't reach the store, so the run's keeper answers for it. */
const relay =
  'const keeper = net.connect("socket"); keeper.pipe(process.stdout); keeper.write(fs.readFileSync(0) + "\\0")'

/**
 * What every hook runs, with the harness and the event as arguments. It only skips work that could change nothing,
 * using shell built-ins alone; each decision is made by the program that it starts.
 */
export const hookScript = ({ home, node }: Places) => `# Written by spex, version 1.
home=${shellWord(home)}
skip() { exec cat >/dev/null; }

[ -z "$${observingVariable}" ] || skip
[ -z "$${channelVariable}" ] || { cd "$${channelVariable}" && NODE_OPTIONS= exec ${shellWord(node)} -e ${shellWord(relay)}; }
cd -P . 2>/dev/null || skip
tree=
case $PWD in
"$home"/projects/*/worktrees/*)
  below=\${PWD#"$home"/projects/*/worktrees/}
  tree=\${PWD%"$below"}\${below%%/*} ;;
*)
  folder=$PWD
  while [ -n "$folder" ]; do
    main=$folder
    if [ -f "$folder/.git" ] && IFS= read -r link <"$folder/.git"; then
      case $link in "gitdir: /"*/worktrees/*) main=\${link#gitdir: }; main=\${main%/worktrees/*} ;; esac
      case $link in "gitdir: .."*/worktrees/*) tree=$folder; break ;; esac
    fi
    for marked in "$main" "\${main%/.git}"; do [ ! -e "$home/marks$marked/.spex-marks/governed" ] || tree=$folder; done
    [ -z "$tree" ] || break
    folder=\${folder%/*}
  done ;;
esac
[ -n "$tree" ] || skip
marks=$home/marks$tree/.spex-marks

case $2 in
SessionStart) [ ! -s "$marks/prompt" ] || skip ;;
UserPromptSubmit) [ ! -s "$marks/prompt" ] || { true >"$marks/prompt" && skip; } ;;
PreToolUse) [ -d "$tree/.spec" ] || skip ;;
PostToolUse) for mark in "$marks"/watch.*; do [ -e "$mark" ] || skip; done ;;
esac

# Exit code 2 blocks the agent, so only a refusal gives it. Any failure lets the agent go on.
{ said=$("$home/bin/spex" internal hook "$1" "$2" 2>&1 >&3 3>&-); code=$?; } 3>&1
[ "$code" != ${refusalExitCode} ] || { printf '%s\\n' "$said" >&2; exit 2; }
log() { printf '%s\\n' "$1" 2>/dev/null >>"$home/hook-failures.log"; }
[ -z "$said" ] || log "$said"
[ "$code" = 0 ] || log "$1 $2 in $tree: spex ended with exit code $code"
exit 0
`
