/** The installed binary, which lies beside each bundle. */
export const entry = `${__dirname}/spex.cjs`
