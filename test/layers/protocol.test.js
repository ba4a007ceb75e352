/** What spex sends and reads, against the schema that the installed Codex prints, so that an upgrade fails loudly. */
import { execFileSync } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { Effect, JSONSchema, Redacted } from "effect"
import { beforeAll, describe, expect, it } from "vitest"
import { openConnection } from "../../src/harnesses/codex/client/connection.ts"
import { Item, notifications, replies } from "../../src/harnesses/codex/client/protocol.ts"
import { serverRequests } from "../../src/harnesses/codex/client/server-requests.ts"
import { codex } from "../support/project.js"

let root
beforeAll(() => {
  const folder = mkdtempSync("/var/tmp/spex-")
  try {
    const env = { PATH: process.env.PATH, HOME: folder, CODEX_HOME: folder }
    execFileSync(codex, ["app-server", "generate-json-schema", "--experimental", "--out", folder], {
      env,
      stdio: "ignore"
    })
    root = JSON.parse(readFileSync(`${folder}/codex_app_server_protocol.schemas.json`, "utf8"))
  } finally {
    rmSync(folder, { recursive: true })
  }
})

const resolve = (ref) =>
  ref
    .split("/")
    .slice(1)
    .reduce((node, key) => node[key], root)

/** A schema and all that it refers to or chooses between. */
const forms = (schema) =>
  schema?.$ref
    ? forms(resolve(schema.$ref))
    : [schema, ...["anyOf", "oneOf", "allOf"].flatMap((key) => schema?.[key]?.flatMap(forms) ?? [])]

const under = (all, pick) => all.flatMap((form) => (pick(form) === undefined ? [] : forms(pick(form))))
const typesOf = (all) => all.flatMap((form) => form.type ?? []).map((type) => (type === "integer" ? "number" : type))

/** Keys of config.toml, which the protocol passes through without describing. The end-to-end tests cover them. */
const undescribed = [
  "notify",
  "projects",
  "hooks",
  "permissions",
  "default_permissions",
  "mcp_servers",
  "shell_environment_policy"
].map((key) => `config/read.config.${key}`)

/** Where our schema reads something that Codex's doesn't offer. */
const misreads = (ours, theirs, path) =>
  forms(ours).flatMap((form) => {
    if (!form.type || form.type === "null" || theirs.includes(true) || undescribed.includes(path)) return []
    if (!typesOf(theirs).includes(form.type)) return [`${path} is no ${form.type}`]
    const tag = form.properties?.type?.enum?.[0]
    const same = tag ? theirs.filter((one) => one.properties?.type?.enum?.[0] === tag) : theirs
    if (same.length === 0) return [`${path} has no kind ${tag}`]
    const values = same.flatMap((one) => one.enum ?? [])
    return [
      ...(form.enum
        ? values.filter((value) => !form.enum.includes(value)).map((value) => `${path} can be ${value}`)
        : []),
      ...(form.items
        ? misreads(
            form.items,
            under(same, (one) => one.items),
            path
          )
        : []),
      ...Object.entries(form.properties ?? {}).flatMap(([key, field]) => {
        const found = under([...same, ...(tag ? [theirs[0]] : [])], (one) => one.properties?.[key])
        return found.length > 0 || undescribed.includes(`${path}.${key}`)
          ? misreads(field, found, `${path}.${key}`)
          : [`${path} has no ${key}`]
      })
    ]
  })

/** Where a value that we send is not what Codex's schema takes. */
const missends = (value, theirs, path) => {
  if (value === null || theirs.includes(true)) return []
  const type = Array.isArray(value) ? "array" : typeof value
  const same = theirs.filter((form) => typesOf([form]).includes(type) && (!form.enum || form.enum.includes(value)))
  if (same.length === 0) return [`${path} can't be ${JSON.stringify(value)}`]
  if (type === "array")
    return value.flatMap((one) =>
      missends(
        one,
        under(same, (form) => form.items),
        path
      )
    )
  if (type !== "object") return []
  return [
    ...(same.some((form) => (form.required ?? []).every((key) => key in value))
      ? []
      : [`${path} lacks a required field`]),
    ...Object.entries(value).flatMap(([key, field]) =>
      missends(
        field,
        under(same, (form) => form.properties?.[key] ?? (form.additionalProperties || undefined)),
        `${path}.${key}`
      )
    )
  ]
}

/** Codex serves this, but leaves it out of its schema. The tests of logins cover it. */
const isDescribed = (method) => method !== "getAuthStatus"

const paramsOf = (union, method) =>
  forms(root.definitions[union]).find((form) => form.properties?.method?.enum[0] === method)?.properties.params

const responseOf = (method) => {
  const exceptions = { "config/batchWrite": "#/definitions/v2/ConfigWriteResponse" }
  return forms({ $ref: exceptions[method] ?? paramsOf("ClientRequest", method).$ref.replace(/Params$/, "Response") })
}

/** Every frame that a connection sends when each of its methods is called. */
const framesSent = async () => {
  const frames = []
  const thread = { id: "t", preview: "", createdAt: 0, status: { type: "active" } }
  let archived = true
  let receive
  const send = (text) => {
    const { id, method } = frames[frames.push(JSON.parse(text)) - 1]
    const refuse = method === "thread/resume" && archived
    archived &&= !refuse
    const result = { userAgent: "", thread, data: [] }
    if (id)
      queueMicrotask(() => receive(JSON.stringify(refuse ? { id, error: { message: "is archived" } } : { id, result })))
  }
  const listen = (onMessage) => {
    receive = onMessage
  }
  const settings = {
    cwd: "/",
    model: "m",
    sandbox: "workspace-write",
    permissions: "p",
    approvalPolicy: "untrusted",
    developerInstructions: "",
    config: {}
  }
  const message = { id: "m", text: "text" }
  const calls = {
    loadThread: ["t", settings],
    startThread: [settings],
    startTurn: ["t", message],
    steerTurn: ["t", "u", message],
    interruptTurn: ["t", "u"],
    savedMessages: ["t", ["m"]],
    useApiKey: [Redacted.make("key")],
    activities: ["t", { newestFirst: false, cursor: "c", limit: 1 }],
    writeConfig: [
      [
        [["a"], "b"],
        [["a"], null]
      ]
    ],
    setSkillFolders: [["/"]],
    requests: [["t"]]
  }
  await Effect.runPromise(
    Effect.scoped(
      Effect.flatMap(openConnection({ send, listen }), (connection) =>
        Effect.forEach(Object.keys({ ...calls, ...connection }), (name) => {
          const member = connection[name]
          return Effect.ignore(
            Effect.isEffect(member)
              ? member
              : typeof member === "function"
                ? member(...(calls[name] ?? ["t"]))
                : Effect.void
          )
        })
      )
    )
  )
  return frames.filter(({ id }) => id)
}

describe("Codex's protocol", () => {
  it("takes every method and parameter that spex sends", async () => {
    const frames = await framesSent()
    expect([...new Set(frames.map(({ method }) => method))].sort()).toEqual(Object.keys(replies).sort())
    expect(
      frames
        .filter(({ method }) => isDescribed(method))
        .flatMap(({ method, params }) => missends(params, forms(paramsOf("ClientRequest", method) ?? {}), method))
    ).toEqual([])
  })

  it("has every field that spex reads from a reply, a request, a notification or an item", () => {
    const read = [
      ...Object.entries(replies)
        .filter(([method]) => isDescribed(method))
        .map(([method, schema]) => [method, schema(), responseOf(method)]),
      ...Object.entries(serverRequests).map(([method, schema]) => [
        method,
        schema(),
        forms(paramsOf("ServerRequest", method))
      ]),
      ...Object.entries(notifications).map(([method, schema]) => [
        method,
        schema,
        forms(paramsOf("ServerNotification", method))
      ]),
      ["item", Item(), forms(root.definitions.v2.ThreadItem)]
    ]
    expect(read.flatMap(([name, ours, theirs]) => misreads(JSONSchema.make(ours), theirs, name))).toEqual([])
  })

  it("would be caught renaming a field or dropping a value", () => {
    const turnStart = forms(paramsOf("ClientRequest", "turn/start"))
    expect(missends({ thread: "t", input: [{ type: "txet", text: "" }] }, turnStart, "")).toHaveLength(3)
    const renamed = {
      type: "object",
      properties: { turn: { type: "object", properties: { uuid: { type: "string" } } } }
    }
    expect(misreads(renamed, responseOf("turn/start"), "reply")).toEqual(["reply.turn has no uuid"])
  })
})
