import { BookOpen, CircleAlert, Hash } from "lucide-preact"
import { count, shortId } from "../../../domain/naming.ts"
import { bodyOf } from "../../../formats/spec-markdown.ts"
import type { Board, SpecNode, SpecText, SpecTree } from "../../protocol.ts"
import { InSpec, Markdown, NodeLink } from "../parts/markdown.tsx"
import { RepositoryPicker } from "../parts/repository-picker.tsx"
import { Title } from "../parts/shell.tsx"
import { Change, GroupIcon } from "../parts/signs.tsx"
import { Await, Empty, Notice } from "../parts/states.tsx"
import { useRoute } from "../state/api.ts"
import { groupOf } from "../state/groups.ts"
import { useRepository } from "../state/repository.ts"
import { reviewPath, sessionPath } from "../state/router.ts"
import { draftOf, setDraft } from "../state/storage.ts"

const Tree = ({ nodes, current }: { nodes: ReadonlyArray<SpecNode>; current: string }) => {
  const { specPath } = useRepository()
  const pathsById = new Map(nodes.map(({ id, path }) => [id, path]))
  const twins = new Set(nodes.flatMap(({ id, path }) => (pathsById.get(id) === path ? [] : [id])))
  return (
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
          {twins.has(id) && <span class="badge error">same id</span>}
          {problems.length > 0 && <CircleAlert class="toned error" aria-label="Has problems" />}
          {[...new Set(overlays.map(({ change }) => change))].map((change) => (
            <Change key={change} change={change} />
          ))}
          {claimedBy !== null && <span class="badge working">claimed</span>}
        </a>
      ))}
    </nav>
  )
}

const Text = ({ id, version, from }: { id: string; version: string; from?: Record<string, string | undefined> }) => (
  <Await route={useRoute<SpecText>(useRepository().here(`/specs/${encodeURIComponent(id)}`, from), version, 5000)}>
    {({ text }) => <Markdown document text={bodyOf(text)} />}
  </Await>
)

const Node = ({ node, board, version }: { node: SpecNode; board: Board; version: string }) => {
  const { id, title, path, code, related, claimedBy, overlays, problems, exists } = node
  const { here } = useRepository()
  const link = (sessionId: string, to: typeof sessionPath) => {
    const session = board.sessions.find((one) => one.id === sessionId)
    return (
      <a href={to({ id: sessionId })}>
        {session && <GroupIcon group={groupOf(session)} />} {session?.title ?? shortId(sessionId)}
      </a>
    )
  }
  const mention = () => setDraft("new.prompt", `[[${id}]] ${draftOf("new.prompt")}`)
  const facts = {
    Governs: code.map((pattern) => <code key={pattern}>{pattern}</code>),
    Related: related.map((one) => <NodeLink key={one} id={one} words={one} />),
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
          <a class="button small" href={here("/new")} onClick={mention}>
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
        <Text id={id} version={version} from={{ path }} />
      ) : (
        <>
          <p class="soft">This node is only in a session so far. This is its text there, committed or not.</p>
          <Text id={id} version={version} from={{ path, session: overlays[0]?.session }} />
        </>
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
  const { here } = useRepository()
  const version = board.sessions.map(({ id, status, landed }) => id + status + landed).join()
  const picker = <RepositoryPicker board={board} page="/specs" />
  return (
    <Await route={useRoute<SpecTree>(here("/specs"), version, 15_000)}>
      {({ nodes, notices, lostClaims }) => {
        const id = segment === null ? (nodes[0]?.id ?? lostClaims[0]?.node) : decoded(segment)
        const named = nodes.filter((one) => one.id === id)
        if (id === undefined) {
          return (
            <Empty icon={BookOpen} title="This repository has no specs">
              <Title text="Specs" />
              <p>
                A spec node is a folder under <code>.spec/</code> with a <code>spec.md</code> that names the code it
                governs. Sessions work without any.
              </p>
              {picker}
            </Empty>
          )
        }
        return (
          <>
            <Title text={named[0]?.title ?? "Specs"} />
            <div class="heading">
              <div>
                <h1>Specs</h1>
                <p class="soft">
                  {count(nodes.length, "node")} · {nodes.filter(({ claimedBy }) => claimedBy !== null).length} claimed
                </p>
              </div>
              {picker}
            </div>
            {lostClaims.map(({ node, session }) => (
              <Notice key={session} tone="asking">
                <a href={sessionPath({ id: session })}>
                  {board.sessions.find((one) => one.id === session)?.title ?? shortId(session)}
                </a>{" "}
                still claims <code>{node}</code>, which this tree doesn't have. If that node was renamed, its new name
                is not claimed.
              </Notice>
            ))}
            {notices.length > 0 && <Notice tone="asking">{notices.join("\n")}</Notice>}
            <div class="specs">
              <Tree nodes={nodes} current={id} />
              <div class="stack">
                {named.length > 1 && (
                  <Notice tone="error">
                    {named.length} nodes have the id <code>{id}</code>, so a link or a prompt can't name one. Rename all
                    but one.
                  </Notice>
                )}
                {named.map((node) => (
                  <InSpec.Provider key={node.path} value={{ nodes, path: node.path }}>
                    <Node node={node} board={board} version={version} />
                  </InSpec.Provider>
                ))}
                {named.length === 0 && <Text id={id} version={version} />}
              </div>
            </div>
          </>
        )
      }}
    </Await>
  )
}
