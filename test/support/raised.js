/** The tags of the errors that spex has raised for this test file. */
export const raised = new Set()

/** In the name of each suite, and the note of each test, that is skipped for want of a program. */
export const lacksProgram = "skipped for want of"

/** Takes the tags from JSON that the binary printed or served. */
export const noteRaised = (output) => {
  for (const [, tag] of output.matchAll(/"tag":\s*"(\w+)"/g)) raised.add(tag)
}
