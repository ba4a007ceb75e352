/** The same as in package.json. */
export const version = "0.3.0"
