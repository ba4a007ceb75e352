import { BookOpen, CircleAlert, Hash } from "lucide-preact"
import { count, shortId } from "../../../domain/naming.ts"
import type { Board, SpecNode, SpecText, SpecTree } from "../../protocol.ts"
import { Markdown } from "../parts/markdown.tsx"
import { Title } from "../parts/shell.tsx"
import { Change, GroupIcon } from "../parts/signs.tsx"
import { Await, Empty, Notice } from "../parts/states.tsx"
import { useRoute } from "../state/api.ts"
import { groupOf } from "../state/groups.ts"
import { reviewPath, sessionPath, specPath } from "../state/router.ts"
import { recall, remember } from "../state/storage.ts"

const Tree = ({ nodes, current }: { nodes: ReadonlyArray<SpecNode>; current: string }) => (
  <nav class="card tree" aria-label="Spec nodes">
    {nodes.map(({ id, path, title, depth, claimedBy, overlays, problems }) => (
      <a
        key={path}
        href={specPath(id)}
        title={title}
        data-stop
        aria-current={id === current ? "page" : undefined}
        style={{ paddingLeft: `${10 + 16 * Math.min(depth, 8)}px` }}
      >
        <Hash />
        <span class="name">{id}</span>
        {problems.length > 0 && <CircleAlert class="toned error" aria-label="Has problems" />}
        {[...new Set(overlays.map(({ change }) => change))].map((change) => (
          <Change key={change} change={change} />
        ))}
        {claimedBy !== null && <span class="badge working">claimed</span>}
      </a>
    ))}
  </nav>
)

const Text = ({ id, version }: { id: string; version: string }) => (
  <Await route={useRoute<SpecText>(`/specs/${encodeURIComponent(id)}`, version, 5000)}>
    {({ text }) => (
      <Markdown document text={text.replace(/^\s*---[ \t]*\n(?:.*\n)*?(?:---|\.\.\.)[ \t]*(?:\n|$)/, "")} />
    )}
  </Await>
)

const Node = ({ node, board, version }: { node: SpecNode; board: Board; version: string }) => {
  const { id, title, path, code, related, claimedBy, overlays, problems, exists } = node
  const link = (sessionId: string, to: typeof sessionPath) => {
    const session = board.sessions.find((one) => one.id === sessionId)
    return (
      <a href={to({ id: sessionId })}>
        {session && <GroupIcon group={groupOf(session)} />} {session?.title ?? shortId(sessionId)}
      </a>
    )
  }
  const mention = () => remember("sessionStorage", "new.prompt", `[[${id}]] ${recall("sessionStorage", "new.prompt")}`)
  const facts = {
    Governs: code.map((pattern) => <code key={pattern}>{pattern}</code>),
    Related: related.map((one) => <code key={one}>{one}</code>),
    "Claimed by": claimedBy === null ? [] : [link(claimedBy, sessionPath)],
    Overlay: overlays.map(({ session, change }) => (
      <span key={session}>
        {link(session, reviewPath)} <Change change={change} />
      </span>
    ))
  }

  return (
    <article class="card padded stack spec">
      <div class="heading">
        <div>
          <h2>{title}</h2>
          <code class="soft">{path}</code>
        </div>
        {exists && claimedBy === null && (
          <a class="button small" href="/new" onClick={mention}>
            Start a session on it
          </a>
        )}
      </div>
      <dl class="facts">
        {Object.entries(facts).map(
          ([name, values]) =>
            values.length > 0 && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{values}</dd>
              </div>
            )
        )}
      </dl>
      {problems.map(({ line, message }) => (
        <Notice key={message} tone="error">
          {line === null ? path : `${path}:${line}`}: {message}
        </Notice>
      ))}
      {exists ? (
        <Text id={id} version={version} />
      ) : (
        <p class="soft">This node is only in a session so far. Its text is in that session's review.</p>
      )}
    </article>
  )
}

const decoded = (segment: string) => {
  try {
    return decodeURIComponent(segment).normalize()
  } catch {
    return segment
  }
}

export const SpecsPage = ({ segment, board }: { segment: string | null; board: Board }) => {
  const version = board.sessions.map(({ id, status, landed }) => id + status + landed).join()
  return (
    <Await route={useRoute<SpecTree>("/specs", version, 15_000)}>
      {({ nodes, notices }) => {
        const id = segment === null ? nodes[0]?.id : decoded(segment)
        const node = nodes.find((one) => one.id === id)
        if (id === undefined) {
          return (
            <Empty icon={BookOpen} title="This repository has no specs">
              <Title text="Specs" />
              <p>
                A spec node is a folder under <code>.spec/</code> with a <code>spec.md</code> that names the code it
                governs. Sessions work without any.
              </p>
            </Empty>
          )
        }
        return (
          <>
            <Title text={node?.title ?? "Specs"} />
            <div>
              <h1>Specs</h1>
              <p class="soft">
                {count(nodes.length, "node")} · {nodes.filter(({ claimedBy }) => claimedBy !== null).length} claimed
              </p>
            </div>
            {notices.length > 0 && <Notice tone="asking">{notices.join("\n")}</Notice>}
            <div class="specs">
              <Tree nodes={nodes} current={id} />
              {node ? <Node node={node} board={board} version={version} /> : <Text id={id} version={version} />}
            </div>
          </>
        )
      }}
    </Await>
  )
}
