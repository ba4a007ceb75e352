// Starts a turn with nothing of spex's: the floor that `send` is compared with.
const [socket, threadId, text] = process.argv.slice(2)
const createConnection = () => require("node:net").connect(require("node:fs").realpathSync(socket))
const ws = new (require("ws"))("ws://localhost/rpc", { createConnection, perMessageDeflate: false })
const send = (frame) => ws.send(JSON.stringify(frame))

ws.on("open", () => send({ id: 1, method: "initialize", params: { clientInfo: { name: "bare", version: "0" } } }))
ws.on("message", (data) => {
  const { id } = JSON.parse(data)
  if (id === 2) ws.terminate()
  if (id !== 1) return
  send({ method: "initialized" })
  send({ id: 2, method: "turn/start", params: { threadId, input: [{ type: "text", text }] } })
})
