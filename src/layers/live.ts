import { Context, Effect, Layer } from "effect"

/** A live layer that also shows how it is built. */
export interface Live<Id, Service, E, R> extends Layer.Layer<Id, E, R> {
  readonly tag: Context.Tag<Id, Service>
  readonly make: Effect.Effect<Service, E, R>
}

export const live = <Id, Service, E, R>(
  tag: Context.Tag<Id, Service>,
  make: Effect.Effect<NoInfer<Service>, E, R>
): Live<Id, Service, E, R> => Object.assign(Layer.effect(tag, make), { tag, make })

/**
 * Builds a layer on top of the services so far. `Layer.provideMerge` would do the same with a scope, a fiber and a memo
 * entry for each, which took a quarter of a hook's time; none of these layers has anything to release. A service that
 * is already there stays, and whatever is built later uses it.
 */
export const add =
  <Id, Service, E, R>({ tag, make }: Live<Id, Service, E, R>) =>
  <Built, E2, R2>(built: Effect.Effect<Context.Context<Built>, E2, R2>) =>
    Effect.flatMap(built, (context) =>
      context.unsafeMap.has(tag.key)
        ? Effect.succeed(context as Context.Context<Built | Id>)
        : Effect.map(Effect.provide(make, context), (service) => Context.add(context, tag, service))
    )
