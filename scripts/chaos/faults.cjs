// Loaded into every spex process of a chaos run: commands, launches, hooks and the supervisor. While the plan file
// exists, some of them are killed, or find the disk full, at one of their own writes or spawns.
const fs = require("node:fs")
const children = require("node:child_process")

const plan = `${__dirname}/plan`

/** Each process takes the next draw from the seeded list. One in an agent's sandbox can't, and is left alone. */
const takeDraw = () => {
  try {
    fs.appendFileSync(`${plan}.taken`, ".")
    return true
  } catch (error) {
    if (error.code === "EROFS") return false
    throw error
  }
}

if (fs.existsSync(plan) && takeDraw()) {
  const draws = JSON.parse(fs.readFileSync(plan, "utf8"))
  const { fault, at } = draws[fs.statSync(`${plan}.taken`).size % draws.length]
  const log = fs.openSync(`${plan}.log`, "a")
  let steps = 0

  const disturb = (owner, name, isWrite) => {
    const real = owner[name]
    owner[name] = (...args) => {
      const due = fault !== "none" && ++steps === at
      if (due && (fault === "kill" || isWrite))
        fs.writeSync(log, `${fault} ${process.argv[2] === "internal" ? process.argv[3] : "command"}\n`)
      if (due && fault === "kill") process.kill(process.pid, "SIGKILL")
      if (due && isWrite) throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" })
      return real(...args)
    }
  }
  for (const name of ["writeFileSync", "renameSync", "fsyncSync"]) disturb(fs, name, true)
  for (const name of ["unlinkSync", "rmSync"]) disturb(fs, name, false)
  disturb(children, "spawn", false)
}
