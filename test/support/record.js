import { phaseOf, shownAs } from "../../src/domain/record/phase.ts"

/** A record's fields in one object, whatever their groups, with the status that it shows. */
export const flat = (session) => {
  const { state, agent, gates, instructions, queue, landing, ...launch } = session
  const groups = { ...state, ...agent, ...gates, ...instructions, ...queue, ...landing }
  return { ...launch, ...groups, ...shownAs(session), phase: phaseOf(session) }
}
