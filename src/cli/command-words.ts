/** A command line without its options, or the folder that follows `-C`. It starts with the command's name. */
export const commandWords = (args: ReadonlyArray<string>) =>
  args.filter((word, index) => !word.startsWith("-") && args[index - 1] !== "-C")
