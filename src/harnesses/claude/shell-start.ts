import { shellWord } from "../../domain/naming.ts"

interface Start {
  readonly worktree: string
  /** The folders in which placeholders may appear. */
  readonly folders: ReadonlyArray<string>
  readonly gitDir: string
  /** The user's own list of files for git to ignore everywhere. */
  readonly usersExcludes: string
  /** The user's own start-up script, if they have one. */
  readonly usersScript: string | null
  readonly variables: Readonly<Record<string, string>>
  /** What every sandbox runs before a command. */
  readonly sandboxScript: string
}

/**
 * Commands can run side by side, so the list is replaced in one step. Its first line names the placeholders, so that the
 * usual case, where nothing has changed, starts no other program.
 */
const listPlaceholders = `excludes=$1 own=$2 tree=$3; shift 3
names= list=
for folder; do for path in "$folder"/.[!.]* "$folder"/*; do
  [ ! -c "$path" ] || { names="$names \${path#"$tree"}"; list="$list\${path#"$tree"}
"; }
done; done
IFS= read -r known <"$excludes" && [ "$known" = "#$names" ] && [ ! "$own" -nt "$excludes" ] && exit
draft=$(mktemp "$excludes.XXXXXX") || exit
{ printf "#%s\\n" "$names"; [ ! -r "$own" ] || cat "$own"; printf "\\n%s" "$list"; } >"$draft" && mv -f "$draft" "$excludes"`

/**
 * What the worker's shell runs before each command, in bash or zsh. The sandbox mounts devices over settings that the
 * tree doesn't have, and `git add -A` fails on those. Git is told to ignore just the ones that are there now, so a real
 * file of the same name is never hidden. Git's settings add to those that the sandbox has put in the same variable.
 */
export const shellStart = ({
  worktree,
  folders,
  gitDir,
  usersExcludes,
  usersScript,
  variables,
  sandboxScript
}: Start) => {
  const excludes = `${gitDir}/spex-excludes`
  const { GIT_CONFIG_PARAMETERS: gitSettings = "", ...others } = variables
  const quotedForGit = `'core.excludesFile=${excludes.replaceAll("'", "'\\''")}'`
  return `${usersScript === null ? "" : `[ ! -r ${shellWord(usersScript)} ] || . ${shellWord(usersScript)}`}
${Object.entries(others)
  .map(([name, value]) => `export ${name}=${shellWord(value)}`)
  .join("\n")}
export GIT_CONFIG_PARAMETERS="\${GIT_CONFIG_PARAMETERS:+$GIT_CONFIG_PARAMETERS }"${shellWord(`${gitSettings} ${quotedForGit}`.trim())}
. ${shellWord(sandboxScript)}
/bin/sh -c ${shellWord(listPlaceholders)} sh ${[excludes, usersExcludes, worktree, ...folders].map(shellWord).join(" ")} 2>/dev/null
`
}
