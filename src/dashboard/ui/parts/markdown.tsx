/** Untrusted Markdown becomes elements from a fixed list. No string is ever parsed as HTML, and nothing is fetched. */
import MarkdownIt, { type Token } from "markdown-it"
import { type ComponentChild, createContext, h } from "preact"
import { useContext, useMemo } from "preact/hooks"
import { linkAt } from "../../../formats/spec-markdown.ts"
import { useRepository } from "../state/repository.ts"
import { exactly } from "./text.tsx"

const parser = new MarkdownIt({ html: false, linkify: true, maxNesting: 20 })
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false })

const plainTags = new Set("p blockquote ul li em strong s table thead tbody tr th td".split(" "))

/** The address is shown on hover, as the words around it are the writer's choice. */
export const link = (href: string, words: ComponentChild) =>
  /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {words}
    </a>
  ) : (
    <span title={href}>{words}</span>
  )

// Before emphasis and ordinary links get to its brackets.
parser.inline.ruler.before("link", "node_link", (state, silent) => {
  // Markdown's own links look ahead silently, and would take a match for a link inside their words.
  const found = silent ? null : linkAt(state.src, state.pos)
  if (found === null || state.pos + found.whole.length > state.posMax) return false
  const token = state.push("node_link", "", 0)
  token.content = found.label ?? found.whole
  token.info = found.id
  state.pos += found.whole.length
  return true
})

/** Around a spec's text: every node, and the file that its relative links start from. */
export const InSpec = createContext<{ nodes: ReadonlyArray<{ id: string; path: string }>; path: string } | null>(null)

export const NodeLink = ({ id, words }: { id: string; words: ComponentChild }) => {
  const [{ specPath }, around] = [useRepository(), useContext(InSpec)]
  return around?.nodes.every((node) => node.id !== id.normalize()) ? (
    <span class="dead-link" title={`There is no spec node ${id}`}>
      {words} <small>(no such node)</small>
    </span>
  ) : (
    <a class="node-link" title={`Spec node ${id}`} href={specPath(id.toWellFormed())}>
      {words}
    </a>
  )
}

/** A relative link in a spec leads to a node if it names that node's folder or file. */
const Link = ({ href, words }: { href: string; words: ComponentChild }) => {
  const around = useContext(InSpec)
  const placeOf = (path: string, from = "") =>
    new URL(path, `spec:/${encodeURI(from)}`).pathname.replace(/\/(spec\.md)?$/, "")
  if (around === null || /^([a-z][\w+.-]*:|#|\/\/)/i.test(href)) return link(href, words)
  const target = placeOf(href, around.path)
  const node = around.nodes.find(({ path }) => placeOf(encodeURI(path)) === target)
  const isOfSpecs = target.startsWith("/.spec/") && !/\.\w+$/.test(target)
  return node || isOfSpecs ? <NodeLink id={node?.id ?? target} words={words} /> : link(href, words)
}

const container = (token: Token, children: Array<ComponentChild>) => {
  if (token.hidden) return children
  if (token.tag === "a") return <Link href={String(token.attrGet("href"))} words={children} />
  if (token.tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>
  // The page's own headings outrank any in the text.
  if (/^h\d$/.test(token.tag)) return h(`h${Math.min(6, Number(token.tag[1]) + 2)}`, null, children)
  return plainTags.has(token.tag) ? h(token.tag, null, children) : children
}

const leaf = (token: Token, breaks: boolean): ComponentChild => {
  if (token.type === "inline") return elements(token.children ?? [], breaks)
  if (token.type === "node_link") return <NodeLink id={token.info} words={token.content} />
  if (token.type === "image") return link(String(token.attrGet("src")), `[image: ${token.content || "untitled"}]`)
  if (token.type === "code_inline") return <code>{exactly(token.content)}</code>
  if (token.tag === "code") return <pre>{exactly(token.content)}</pre>
  if (token.tag === "br") return breaks || token.type === "hardbreak" ? <br /> : " "
  return token.tag === "hr" ? <hr /> : token.content
}

const elements = (tokens: ReadonlyArray<Token>, breaks: boolean) => {
  const root: Array<ComponentChild> = []
  const open: Array<{ token: Token; children: Array<ComponentChild> }> = []
  let tooDeep = 0
  const add = (child: ComponentChild) => (open.at(-1)?.children ?? root).push(child)
  for (const token of tokens) {
    if (token.nesting === 0) add(leaf(token, breaks))
    else if (tooDeep > 0 || (token.nesting === 1 && open.length >= 30)) tooDeep += token.nesting
    else if (token.nesting === 1) open.push({ token, children: [] })
    else {
      const closed = open.pop()
      if (closed) add(container(closed.token, closed.children))
    }
  }
  return root
}

/** A note keeps its line breaks. A document, whose lines are wrapped for an editor, doesn't. */
export const Markdown = ({ text, document = false }: { text: string; document?: boolean }) =>
  useMemo(() => {
    const tokens = text.length > 200_000 ? null : parser.parse(text, {})
    // The parser drops what is nested past its limit, and every word has to be shown.
    const whole = tokens?.every(({ level }) => level < 19)
    return tokens && whole ? <div class="prose">{elements(tokens, !document)}</div> : <div class="verbatim">{text}</div>
  }, [text, document])
