export * from "./any.ts"
export * from "./classes.ts"
export * from "./retried.ts"
export * from "./taxonomy.ts"
