// Predicates that compose into the schemas z-code enforces on its config, hook output, tool input and protocol.
export const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value)
export const any = () => true
export const string = (value) => typeof value === "string"
export const filled = (value) => string(value) && value !== ""
export const boolean = (value) => typeof value === "boolean"
export const positive = (value) => Number.isFinite(value) && value > 0
export const between = (low, high) => (value) => Number.isInteger(value) && value >= low && value <= high
export const optional = (check) => (value) => value === undefined || check(value)
export const listOf = (check) => (value) => Array.isArray(value) && value.every(check)
export const recordOf = (check) => (value) => isRecord(value) && Object.values(value).every(check)

export function oneOf(...allowed) {
  return (value) => allowed.includes(value)
}

export function either(...checks) {
  return (value) => checks.some((check) => check(value))
}

/** An object with these fields, and possibly others. */
export function loose(fields) {
  return (value) => isRecord(value) && Object.entries(fields).every(([key, check]) => check(value[key]))
}

/** An object with these fields and no others. */
export function strict(fields) {
  return (value) => loose(fields)(value) && Object.keys(value).every((key) => Object.hasOwn(fields, key))
}
