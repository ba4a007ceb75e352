import { spawn } from "node:child_process"
import { once } from "node:events"
import { setTimeout as pause } from "node:timers/promises"

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]

/** Milliseconds from spawning a program to its exit. */
export const timeRun = async ([program, ...args], { cwd, env, input, stderr = "inherit" }) => {
  const began = performance.now()
  const child = spawn(program, args, { cwd, env, stdio: ["pipe", "ignore", stderr] })
  child.stdin.end(input)
  const [code] = await once(child, "exit")
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} exited ${code}`)
  return performance.now() - began
}

/** Waits for something that is not itself being timed, and fails the benchmark if a minute goes by without it. */
export const until = async (what, hasHappened) => {
  const deadline = Date.now() + 60_000
  while (!hasHappened()) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`)
    await pause(10)
  }
}

/**
 * Runs the subjects in turn, round after round, so that they share whatever else the machine is doing. Each gives its
 * own milliseconds. The first two rounds fill caches and don't count.
 */
export const interleave = async (rounds, subjects) => {
  const samples = Object.fromEntries(Object.keys(subjects).map((name) => [name, []]))
  for (let round = -2; round < rounds; round++) {
    for (const [name, subject] of Object.entries(subjects)) {
      const ms = await subject()
      if (round >= 0) samples[name].push(ms)
      await pause(20)
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]))
}
