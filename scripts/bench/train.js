/** How long a hundred tasks that all wait for their check take to land, when five of them fail it once. */
import { setTimeout as pause } from "node:timers/promises"
import { openWorld } from "../lib/world.js"

const [tasks, bad] = [100, [11, 28, 53, 66, 90]]

const writes = (script) => [
  { run: `${script} && git add -A && git commit -qm Work` },
  { spex: "session done --propose merge --note Done" }
]

const poll = async (isOver) => {
  while (!(await isOver())) await pause(2000)
}

/** Gives the seconds from when the checks are let go until the last landing. Most of that is spent asleep in a check. */
export const timeTrain = async (entry, checkSeconds) => {
  const world = await openWorld(entry, 'sandbox_mode = "danger-full-access"')
  try {
    const { root, repo, model, json, sh, write } = world
    const check = `until [ -e ${root}/go ]; do sleep 0.2; done; sleep ${checkSeconds}; ! grep -qs BROKEN *.txt`
    write(`${repo}/spex.json`, JSON.stringify({ check, maxActive: 4 }))
    await sh("git add -A && git commit -qm 'Add spex'")
    model.on("did not land", writes("sed -i s/BROKEN/mended/ *.txt"))
    for (let n = 0; n < tasks; n++) {
      model.on(`Task ${n}.`, writes(`echo ${bad.includes(n) ? "BROKEN" : "fine"} > ${n}.txt`))
      await json("session", "new", `Task ${n}.`, "--finish", "land")
    }
    await poll(async () => (await json("session", "ls")).every(({ status }) => status === "awaiting"))
    const began = Date.now()
    write(`${root}/go`, "")
    await poll(async () => Number(await sh("git ls-tree --name-only main | grep -c txt || true")) === tasks)
    if ((await sh("git grep -l BROKEN main -- '*.txt' || true")) !== "") throw new Error("bad work has landed")
    return (Date.now() - began) / 1000
  } finally {
    await world.close()
  }
}
