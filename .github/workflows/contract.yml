name: contract

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
    inputs:
      version:
        description: The version of Claude Code, or one of its npm tags
        default: latest

permissions:
  contents: read

jobs:
  contract:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
      - name: Install shells and tools
        run: |
          sudo apt-get update
          sudo apt-get install --yes faketime fish strace tmux zsh
      - run: cargo xtask contract "$VERSION"
        env:
          VERSION: ${{ inputs.version || 'latest' }}
