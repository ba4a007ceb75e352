/** Set for a run that has a process of its own, and inherited by everything that it starts. */
export const runVariable = "SPEX_RUN_ID"

/** Set for an agent process that spex starts only to read from. Its hooks do nothing. */
export const observingVariable = "SPEX_OBSERVING"
