/**
 * Package managers give no exit code for a registry that is down or busy, so their own words for it are looked for. A
 * package that doesn't exist, and a host that the sandbox refuses, are not among them: waiting would not help.
 */

const busy = String.raw`(?:5\d\d|429|408)`
const unreachable = "(?:ECONNRESET|ECONNREFUSED|ETIMEDOUT|EAI_AGAIN|EIDLETIMEOUT|ERR_SOCKET_TIMEOUT)"

const signs = [
  `^npm (?:error|ERR!) code (?:E${busy}|FETCH_ERROR|${unreachable})\\b`,
  `ERR_PNPM_(?:FETCH_${busy}|META_FETCH_FAIL)`,
  // Yarn 2 and later, and Yarn 1.
  `YN0035:.*Response Code: ${busy}|YN0001:.*RequestError:.*${unreachable}`,
  `^error .*https?://.*(?:Request failed \\\\"${busy}|${unreachable})`,
  // Cargo.
  `^\\s*(?:failed to get successful HTTP response from .* got ${busy}|\\[(?:7|28|35|52|55|56)\\] [A-Z])`,
  // Go.
  `: (?:reading https?://\\S+: ${busy} |Get "https?://\\S+": .*(?:timeout|connection reset|EOF|Bad Gateway))`,
  // uv, pip and Maven.
  `HTTP status server error \\(${busy}|Request failed after \\d+ retries`,
  `Max retries exceeded with url.*too many ${busy} error responses`,
  `Could not transfer artifact.*status code: ${busy}`
]

const anySign = new RegExp(signs.join("|"))

/** The line of a failed command's output that shows a download to have failed, or null. */
export const failedDownloadIn = (output: string) => output.split("\n").find((line) => anySign.test(line)) ?? null
