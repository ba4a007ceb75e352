/** Claude Code pointed at a scripted model, with everything that would reach the network switched off. */
export const scriptedClaude = {
  env: () => ({}),
  files: (modelUrl: string) => ({
    ".claude/settings.json": JSON.stringify({
      env: {
        ANTHROPIC_BASE_URL: new URL(modelUrl).origin,
        ANTHROPIC_AUTH_TOKEN: "scripted",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_MAX_RETRIES: "0"
      }
    }),
    ".claude.json": JSON.stringify({ hasCompletedOnboarding: true })
  })
}
