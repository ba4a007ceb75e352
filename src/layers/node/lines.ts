/** Splits a byte stream on the newline byte alone: node:readline would also split on U+2028. */
export const lineSplitter = (onLine: (line: string) => void) => {
  let parts: Array<Buffer> = []
  return (chunk: Buffer) => {
    let start = 0
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      onLine(Buffer.concat([...parts, chunk.subarray(start, end)]).toString("utf8"))
      parts = []
      start = end + 1
    }
    parts.push(chunk.subarray(start))
  }
}
