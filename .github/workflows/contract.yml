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
          sudo apt-get install --yes bubblewrap faketime fish socat strace tmux zsh
          conda create --yes --override-channels --channel conda-forge --prefix target/tools/code-server code-server
      - run: cargo xtask contract "$VERSION"
        env:
          VERSION: ${{ inputs.version || 'latest' }}
