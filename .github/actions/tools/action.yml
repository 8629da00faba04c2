name: tools
description: Installs Rust, and the programs that the tests run and the runner's image lacks

runs:
  using: composite
  steps:
    - name: Install Rust
      shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
        rustup default 1.95
    # Every image has bash, PowerShell, npm and Python. ubuntu-24.04 has Chromium and conda too.
    - name: Install shells and tools (Linux)
      if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update
        sudo apt-get install --yes bubblewrap faketime fish shellcheck socat strace tmux zsh
        "$CONDA/bin/conda" create --yes --override-channels --channel conda-forge --prefix target/tools/code-server code-server
        # AppArmor denies the user namespaces that Claude's sandbox and Chromium need.
        sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
    - name: Install shells and tools (macOS)
      if: runner.os == 'macOS'
      shell: bash
      run: brew install fish shellcheck socat tmux
