name: Test

on:
  push:
    branches: [main]
  pull_request:
  # These two test the agents' newest releases, in place of those in package-lock.json.
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm

      - name: Install the programs that the tests run (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends bubblewrap socat tmux zsh fish git-lfs pre-commit
          # Ubuntu keeps user namespaces from programs with no AppArmor profile, and the sandboxes need them.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          echo "SPEX_TEST_CHROMIUM=$(command -v google-chrome)" >> "$GITHUB_ENV"

      - name: Install the programs that the tests run (macOS)
        if: runner.os == 'macOS'
        run: |
          brew install tmux fish git-lfs pre-commit gnupg
          echo "SPEX_TEST_CHROMIUM=/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" >> "$GITHUB_ENV"

      - run: npm ci --ignore-scripts

      - name: Take the agents' newest releases
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: |
          npm install --save-dev --ignore-scripts @openai/codex@latest @anthropic-ai/claude-code@latest
          npm ls --depth 0 @openai/codex @anthropic-ai/claude-code

      - run: npm run lint
      - run: npm run typecheck

      # These suites run spex's own Seatbelt sandbox, so they go first, where a failure is easy to find.
      - name: Try the Seatbelt sandbox (macOS)
        if: runner.os == 'macOS'
        run: env -u CI npm run test:all -- sandbox-first-run sandbox-builds sandbox-after-landing

      # With CI set, a suite that lacks its program fails. These runners have no Gitea or Firefox ESR, and macOS has no
      # bubblewrap, so here such a suite is skipped and named in the log. `.ci/run` runs them all.
      - run: env -u CI npm run test:all
