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
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: cargo xtask contract "$VERSION"
        env:
          VERSION: ${{ inputs.version || 'latest' }}
