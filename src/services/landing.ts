import { Context } from "effect"

export class Landing extends Context.Tag("spex/Landing")<Landing, object>() {}
