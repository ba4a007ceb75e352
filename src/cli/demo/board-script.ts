/** What the scripted model does in the dashboard's demo. */
import { taxonomy } from "../../domain/errors/index.ts"
import { shellWord } from "../../domain/naming.ts"
import type { Script } from "../../layers/demo/scripted-model.ts"
import { files, uploadsSpec } from "./board-repository.ts"

const write = (path: string, text: string) => ({ run: `cat > ${path} <<'END'\n${text}END` })
const commit = (message: string) => ({ run: `git add . && git commit -qm ${shellWord(message)}` })
const done = (note: string) => ({ spex: `session done --propose merge --note ${shellWord(note)}` })
const ask = (note: string) => ({ spex: `session ask --note ${shellWord(note)}` })

const retrying = `const attempts = 4

/** Stores one photo and gives its key. A failed write is tried again, with a growing pause. */
export async function upload(store, photo) {
  const key = \`photos/\${photo.name}\`
  for (let attempt = 1; ; attempt++) {
    try {
      await store.put(key, photo.bytes)
      return key
    } catch (error) {
      if (attempt === attempts) throw error
      await new Promise((wake) => setTimeout(wake, 50 * 2 ** attempt))
    }
  }
}
`

const retryTest = `
test("tries a failed write again", async () => {
  let calls = 0
  await upload({ put: () => assert(++calls > 2) }, { name: "cat.jpg" })
  assert.equal(calls, 3)
})
`

/** About an hour of visible work. */
const batches = Array.from({ length: 360 }, (_, n) => ({ run: `sleep 10 && echo "Resized batch ${n + 1}"` }))

const errand = "Count the photos that have no preview."

export interface Task {
  readonly title: string
  readonly prompt: string
  readonly script: Script
  /** For `session new`. */
  readonly flags?: ReadonlyArray<string>
  /** The task goes to the second agent, where there is one. */
  readonly isSecond?: true
  /** The session commands to run on the task once it has started. */
  readonly after: ReadonlyArray<{ readonly command: string; readonly exitCode?: number }>
}

const retryingTitle = "Retry failed uploads"

const wait = { command: "wait" }

export const tasks: ReadonlyArray<Task> = [
  {
    title: "Document how to run the tests",
    prompt: "Say in the README how to run the tests.",
    script: [
      { run: "printf '\\nRun the tests with `node --test`.\\n' >> README.md" },
      commit("Say how to run the tests"),
      done("The README now says how to run the tests.")
    ],
    after: [wait, { command: "merge" }]
  },
  {
    title: "Try a WebP pipeline",
    prompt: "Find out whether WebP would save us space.",
    script: [ask("WebP would save about a quarter. Should I go on to convert the old photos?")],
    after: [wait, { command: "stop" }]
  },
  {
    title: "Move the tests to a shared fixture",
    prompt: "Give the tests one shared fixture for the store.",
    script: [{ run: "ls test" }, { fail: true }],
    after: [{ ...wait, exitCode: taxonomy.SessionFailed.exitCode }]
  },
  {
    title: "Rebuild every thumbnail",
    prompt: "Rebuild all [[thumbnails]], a batch at a time.",
    script: [{ run: "cat src/thumbnail.js" }, { spawn: errand }, ...batches],
    after: []
  },
  {
    title: "Make search ignore letter case",
    isSecond: true,
    prompt: "Searching for Cat misses photos captioned cat. Make [[search]] follow its spec.",
    script: [
      write(
        "src/search.js",
        "export const matches = (photo, words) => photo.caption.toLowerCase().includes(words.toLowerCase())\n"
      ),
      commit("Ignore letter case in a search"),
      done("Search now ignores letter case, as its spec already said.")
    ],
    after: [wait]
  },
  {
    title: "Shorten the sign-in lifetime",
    isSecond: true,
    prompt: "Security wants [[auth]] to expire sooner. Make it 7 days.",
    script: [
      { run: "grep -rn sessionDays src" },
      ask("Should people who are already signed in keep their 30 days, or be **signed out now**?")
    ],
    after: [wait]
  },
  {
    title: retryingTitle,
    flags: ["--finish", "verify"],
    prompt: "On a weak connection, [[uploads]] fail at the first dropped request. Retry with backoff, and add a test.",
    script: [
      { run: "cat src/upload.js" },
      write("src/upload.js", retrying),
      write("test/upload.test.js", files["test/upload.test.js"] + retryTest),
      write(".spec/photos/uploads/spec.md", uploadsSpec("\n- A failed write is tried four times in all.")),
      { run: "node --test" },
      commit("Retry a failed upload"),
      done(
        "A failed write is now tried **four times**, with a growing pause.\n\n- `upload` gives the last error if every attempt fails\n- Added a test, and the rule to [[uploads]]"
      )
    ],
    after: [wait]
  },
  {
    title: "Tag the 1.0 release",
    prompt: "Run the tests, then tag this commit as v1.0.",
    script: [
      { run: "node --test" },
      { run: "git tag v1.0", escalate: "Tags are stored outside this worktree, where the sandbox can't write." },
      { spex: "session done --note 'The tests pass. The tag is there if you allowed it.'" }
    ],
    after: [wait]
  }
]

/** The thumbnails hold the one slot, so there is none for the tasks below until that turn ends. */
export const maxActive = 1

/**
 * These tasks are added once the others have reached their states. `follows` is the title of the task that has to land
 * first.
 */
export const queuedTasks: ReadonlyArray<Task & { readonly follows?: string }> = [
  {
    title: "Show upload progress",
    prompt: "Once retries have landed, report how far an upload has got.",
    follows: retryingTitle,
    flags: ["--finish", "land"],
    script: [
      write("src/progress.js", "export const percent = (sent, size) => Math.floor((100 * sent) / size)\n"),
      commit("Report an upload's progress"),
      done("`percent` gives how far an upload has got.")
    ],
    after: []
  },
  {
    title: "Index the captions",
    prompt: "Build an index of the words in captions.",
    isSecond: true,
    flags: ["--finish", "verify"],
    script: [
      write("src/words.js", "export const words = (caption) => new Set(caption.toLowerCase().match(/\\w+/g))\n"),
      commit("Index the words of a caption"),
      done("`words` gives the words to index a photo under.")
    ],
    after: []
  }
]

/** Scripts for the other messages that the model gets. The empty cue takes whatever a visitor types. */
export const replies: Readonly<Record<string, Script>> = {
  [errand]: [{ say: "312 photos have no preview." }],
  "<subagent_notification>": batches.slice(1),
  "": [
    { spex: `session done --note ${shellWord("I got that, but this demo's model is scripted and can't act on it.")}` }
  ]
}
