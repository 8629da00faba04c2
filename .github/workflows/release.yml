name: release

# A tag publishes. Started by hand, this builds and tries everything, and publishes nothing.
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      # Each builds for itself, since `dist` runs the binary for its completions.
      matrix: &runners
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - name: Keep line ends as committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - &rust
        name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.os }}
          path: target/dist
          if-no-files-found: error

  installers:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - *rust
      - uses: actions/download-artifact@v4
        with:
          pattern: archive-*
          merge-multiple: true
          path: target/dist
      - run: cargo xtask installers --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$TAG" --npm "$NPM_PACKAGE"
        env:
          TAG: ${{ github.event_name == 'push' && github.ref_name || '' }}
          NPM_PACKAGE: ${{ vars.NPM_PACKAGE }}
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/dist

  try:
    needs: installers
    strategy:
      fail-fast: false
      matrix: *runners
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - &release
        uses: actions/download-artifact@v4
        with:
          name: release
      - name: Install with the shell
        if: runner.os != 'Windows'
        run: |
          SWITCHCTL_DOWNLOAD_URL="file://$PWD" sh -s -- --yes <install.sh
          ~/.claude-switch/libexec/switchctl --version
      - name: Install with PowerShell 5.1
        if: runner.os == 'Windows'
        shell: powershell
        run: |
          $env:SWITCHCTL_DOWNLOAD_URL = [Uri]::new($PWD.Path).AbsoluteUri
          & ([scriptblock]::Create((Get-Content -Raw install.ps1))) --yes
          & "$HOME/.claude-switch/libexec/switchctl.exe" --version

  github:
    if: github.event_name == 'push'
    needs: try
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - *release
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md install.sh install.ps1 switchctl-*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

  npm:
    if: vars.NPM_PACKAGE != ''
    needs: github
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    # Trusted publishing: npm takes this workflow's identity in place of a token. It needs npm 11.5.1.
    permissions:
      id-token: write
    steps:
      - *release
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      # The platforms go first, so that nobody gets the package without its programs. What is there
      # already is skipped, so that a job that failed half-way can be run again.
      - name: Publish
        run: |
          for file in ./npm/platforms/*.tgz ./npm/*.tgz; do
            package=$(tar -xOf "$file" package/package.json | jq -r '.name + "@" + .version')
            [ -n "$(npm view "$package" version 2>/dev/null)" ] || npm publish --access public "$file"
          done
