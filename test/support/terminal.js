import { expect, onTestFinished } from "vitest"
import { needs } from "./needs.js"

let opened = 0

/** Runs a shell command in an 80-column terminal, on a tmux server of its own inside the project's folder. */
export const openTerminal = async (project, command, rows = 24) => {
  needs(["tmux"])
  const socket = `${project.root}/terminal-${++opened}`
  const tmux = (...args) => project.exec(["tmux", "-u", "-S", socket, "-f", "/dev/null", ...args])
  const created = await tmux("new-session", "-d", "-x", "80", "-y", String(rows), `${command}; echo "exit $?"; read _`)
  expect(created.exitCode, created.stderr).toBe(0)
  const terminal = {
    screen: async () => (await tmux("capture-pane", "-p")).stdout.trimEnd(),
    shows: (text) => expect.poll(terminal.screen).toMatch(text),
    press: (...keys) => tmux("send-keys", ...keys),
    /** Codex takes an Enter that comes with the text for part of a paste. */
    enter: async (text) => {
      await tmux("send-keys", "-l", text)
      await terminal.shows(text)
      await new Promise((typed) => setTimeout(typed, 300))
      await terminal.press("Enter")
    },
    close: () => tmux("kill-server")
  }
  onTestFinished(terminal.close)
  return terminal
}
