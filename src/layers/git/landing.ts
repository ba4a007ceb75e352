import { Layer } from "effect"
import { Landing } from "../../services/index.ts"

export const LandingLive = Layer.succeed(Landing, {})
