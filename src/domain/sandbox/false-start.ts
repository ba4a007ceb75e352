/**
 * bubblewrap gives up if a socket or a file goes between being listed and being hidden, as when one of the user's
 * programs ends. The command has not started then, and this line is all that was printed.
 */
export const falseStart =
  /bwrap: Can't (create file|mkdir|bind mount) .*: (Read-only file system|No such file or directory)/

export const isFalseStart = (output: string) => falseStart.exec(output)?.[0] === output.trim()
