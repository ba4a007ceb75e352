import { Either, Predicate, Record } from "effect"
import { folderOf } from "../naming.ts"
import { namedBy, pathFromRoot, wordsIn } from "./loaded-code.ts"
import { hasTestName } from "./tests.ts"

/**
 * The scripts that shell commands run, followed through shell scripts, `package.json` and makefiles. A file that a command
 * only reads, and the product's own code, are left out, so that ordinary work changes none of what is found.
 */

const interpreter = /^((ba|z|da|k)?sh|source|\.|node|tsx|ts-node|jiti|zx|bun|deno|python[\d.]*|ruby|perl|php|pwsh)$/
/** Words that may come before a command's program. */
const lead =
  /^(\w+=.*|-.*|\d+\w?|!|if|then|else|elif|do|while|until|env|exec|time|timeout|nice|command|xargs|cross-env|npx|uv|poetry|pdm|run|xvfb-run)$/
const scriptRunner = /^(npm|pnpm|yarn|bun|nr|turbo|nx|lerna|run-[sp]|npm-run-all2?|concurrently|wireit|--run)$/
const installs = /^(ci|i|install|clean-install|rebuild)$/
const runByInstall = ["install", "prepare", "prepublish", "dependencies"]
export const makefiles = ["Makefile", "makefile", "GNUmakefile"]

/** An option whose value is a file of code or settings. The short ones mean other things to other programs. */
const takesFile = (option: string, programs: ReadonlyArray<string>) =>
  /^--(config(-file)?|require|import|(experimental-)?loader|project|rcfile|makefile|justfile)$/.test(option) ||
  (/^-[cfrp]$/.test(option) &&
    programs.some((one) => /^(g?make|just|jest|vitest|mocha|node|eslint|pytest|tsc)$/.test(one)))

const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1)

/** The words of each simple command. What stands for a folder, such as `$ROOT/` or `$(dirname "$0")/`, becomes `./`. */
const commandsIn = (text: string) =>
  text
    .replace(/\\\r?\n/g, " ")
    .replace(/(^|\s)#.*/g, "")
    .replace(/["'\\]/g, "")
    .replace(/(\$\([^()\n]*\)|\$\{[^}\n]*\}|\$\w+)\//g, "./")
    .split(/[;|&(){}`\n]/)
    .map((command) =>
      command
        .replace(/(^|\s)(--[\w-]+)=/g, "$1$2 ")
        .split(/\s+/)
        .filter(Boolean)
    )

const filesRunBy = (words: ReadonlyArray<string>) => {
  const programs = words.map(baseName)
  const first = words.findIndex((word) => !lead.test(word))
  return words.flatMap((word, index) => {
    const before = words[index - 1] ?? ""
    if (before === "-m") return [".py", "/__main__.py"].map((ending) => word.replaceAll(".", "/") + ending)
    const owner = programs.findLast((one, at) => at < index && !/^(-.*|run)$/.test(one)) ?? ""
    // A dot is the shell's own command only at the start.
    const isScript = interpreter.test(owner) && (owner !== "." || words[first] === ".") && !words.includes("--check")
    if (isScript || takesFile(before, programs)) return ["", ".js", "/index.js"].map((ending) => word + ending)
    return index === first && word.includes("/") ? [word] : []
  })
}

/** A `package.json`'s scripts. One that can't be read has none. */
export const scriptsIn = (text: string): Readonly<Record<string, string>> => {
  const manifest: unknown = Either.getOrNull(Either.try(() => JSON.parse(text.replace(/^\ufeff/, ""))))
  const scripts = Predicate.isRecord(manifest) ? manifest.scripts : null
  return Predicate.isRecord(scripts) ? Record.filter(scripts, Predicate.isString) : {}
}

/** Whether a package manager that is given these words runs this script. */
export const isScriptNamed = (script: string, words: ReadonlySet<string>) =>
  [script, script.replace(/^(pre|post)/, "")].some(
    (name) => words.has(name) || (name.includes(":") && words.has(name.replace(/:.*/, ":*")))
  )

/** A makefile's text without the rules that these targets don't lead to. */
export const rulesUsed = (text: string, targets: ReadonlySet<string>) => {
  const blocks = text.split(/(?<!\\)\r?\n(?!\t)/).filter((block) => !/^\s*(#.*)?$|^\.PHONY\b/.test(block))
  const targetsOf = (block: string) => /^([\w./ -]+):(?!:?=)/.exec(block)?.[1]?.trim().split(/ +/)
  const wanted = new Set([...targets, ...(targets.size === 0 ? (blocks.map(targetsOf).find(Boolean) ?? []) : [])])
  const isUsed = (block: string) => targetsOf(block)?.some((one) => one[0] === "." || wanted.has(one)) ?? true
  for (let known = -1; known !== wanted.size; ) {
    known = wanted.size
    for (const word of blocks.filter(isUsed).flatMap(wordsIn)) wanted.add(word)
  }
  return blocks.filter(isUsed).join("\n")
}

export interface Followed {
  /** Paths from the root. A file need not exist: adding it would change what runs. */
  readonly files: ReadonlySet<string>
  /** Each word that could be a program's name. */
  readonly programs: ReadonlySet<string>
  /** The words that package managers are given, and those that `make` is. */
  readonly scripts: ReadonlySet<string>
  readonly targets: ReadonlySet<string>
}

const isShell = (path: string, text: string) =>
  /^#!.*\b(ba|z|da|k)?sh\b/.test(text) || (!text.startsWith("#!") && /(^|\/)\.?[^./]+(\.(ba|z)?sh)?$/.test(path))

/** Where a project keeps its own tools. A script there is followed to the modules beside it. */
const toolFolder = /^(.*\/)?(scripts?|tools?|tasks|ci|hack)\//

/** `manifests` are the `package.json` files to look in. `textOf` gives "" for a file that is not there. */
export const followCommands = (
  commands: ReadonlyArray<string>,
  manifests: ReadonlyArray<string>,
  textOf: (path: string) => string
): Followed => {
  const [files, programs, scripts, targets] = [
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
    new Set<string>()
  ]
  const followed = new Set<string>()

  const addFile = (path: string | null) => {
    if (path === null || files.has(path) || hasTestName(path) || path.includes("*")) return
    files.add(path)
    const [text, tools] = [textOf(path), toolFolder.exec(path)?.[0]]
    // A link's text is the path that it leads to.
    if (/^\S+$/.test(text)) addFile(pathFromRoot(`${folderOf(path)}/${text}`))
    if (isShell(path, text)) addText(text, folderOf(path))
    else if (tools) for (const one of namedBy(text, path, "").files) if (one.startsWith(tools)) addFile(one)
  }

  const addText = (text: string, folder: string) => {
    if (followed.has(`${folder}\0${text}`)) return
    followed.add(`${folder}\0${text}`)
    const folders = new Set(["", folder])
    for (const words of commandsIn(text)) {
      const names = words.map(baseName)
      if (words[0] === "cd") for (const from of ["", folder]) folders.add(`${from}/${words[1]}`)
      for (const name of names) programs.add(name)
      if (names.some((name) => scriptRunner.test(name))) {
        for (const word of words) scripts.add(word.replace(/^(npm|pnpm|yarn):/, "").replace(/\*+$/, "*"))
        if (words.includes("t")) scripts.add("test")
        const isInstall = words.some((word) => installs.test(word)) || /^yarn( -.*)?$/.test(words.join(" "))
        if (isInstall && !words.includes("--ignore-scripts")) for (const name of runByInstall) scripts.add(name)
      }
      const make = names.findIndex((name) => /^(g?make|MAKE)$/.test(name))
      if (make >= 0) for (const word of words.slice(make + 1)) if (/^\w[^=]*$/.test(word)) targets.add(word)
      for (const file of filesRunBy(words)) for (const from of folders) addFile(pathFromRoot(`${from}/${file}`))
    }
  }

  for (const command of commands) addText(command, "")
  for (let known = -1; known !== followed.size; ) {
    known = followed.size
    for (const manifest of scripts.size === 0 ? [] : manifests) {
      for (const [name, text] of Object.entries(scriptsIn(textOf(manifest))))
        if (isScriptNamed(name, scripts)) addText(text, folderOf(manifest))
    }
    for (const name of programs.has("make") || programs.has("gmake") ? makefiles : []) {
      const recipes = rulesUsed(textOf(name), targets).match(/(?<=^\t[@+-]*)[^@+-].*/gm) ?? []
      addText(recipes.join("\n").replaceAll("$(MAKE)", "make"), "")
    }
  }
  return { files, programs, scripts, targets }
}
