/** Set on a message that the agent has not read. */
export type Delivery = "queued" | "unread" | "withdrawn"

export const deliveryWords: Readonly<Record<Delivery, string>> = {
  queued: "kept for its next turn",
  unread: "not read by the agent",
  withdrawn: "withdrawn"
}
