/** Tells spex's own files in `$SPEX_HOME/cache` from any that the user keeps there. */
export const codeCacheName = /^[0-9a-f]{12}-v\d+\./
