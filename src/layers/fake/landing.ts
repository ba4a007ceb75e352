import { Layer } from "effect"
import { Landing } from "../../services/index.ts"
import type { World } from "./world.ts"

export const LandingFake = (_: World) => Layer.succeed(Landing, {})
