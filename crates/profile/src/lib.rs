//! Shell code and marked profile blocks for bash, zsh, fish, PowerShell and cmd.
