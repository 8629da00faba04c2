//! Claude's options and subcommands, as its `--help` lists them.

/// How many values an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// None.
    Flag,
    /// The next word.
    One,
    /// The next word, unless that is an option.
    Optional,
    /// The next word, and all after it up to an option.
    Many,
}

/// What becomes of an option in a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// It is given again.
    Keep,
    /// It chose or began the conversation, which a resume has no need of.
    Drop,
    /// It does nothing in a terminal, and is given again over pipes.
    Piped,
    /// With it there is no conversation in this terminal that our hooks can follow.
    HandOver,
}

/// One of Claude's options.
#[derive(Debug, PartialEq, Eq)]
pub struct Spec {
    /// Its spellings, the main one first.
    pub names: &'static [&'static str],
    /// How many values it takes.
    pub arity: Arity,
    pub(super) fate: Fate,
}

macro_rules! options {
    ($($fate:ident $arity:ident: $($($name:literal)|+),+;)+) => {
        &[$($(Spec { names: &[$($name),+], arity: Arity::$arity, fate: Fate::$fate },)+)+]
    };
}

/// The options that carry over and name a file or folder.
pub(super) const TAKE_PATHS: [&str; 6] = [
    "--add-dir",
    "--append-system-prompt-file",
    "--debug-file",
    "--mcp-config",
    "--plugin-dir",
    "--system-prompt-file",
];

/// Every option. A few are ones that `--help` only mentions, or that only the SDKs pass.
pub static OPTIONS: &[Spec] = options! {
    Keep Flag: "--allow-dangerously-skip-permissions", "--ax-screen-reader", "--brief", "--chrome",
        "--dangerously-skip-permissions", "--disable-slash-commands",
        "--exclude-dynamic-system-prompt-sections", "--ide", "--no-chrome", "--restricted",
        "--strict-mcp-config", "--verbose";
    Keep One: "--agent", "--agents", "--append-system-prompt", "--append-system-prompt-file",
        "--autocompact", "--debug-file", "--effort", "--fallback-model", "--model",
        "--permission-mode", "--plugin-dir", "--plugin-url", "--remote-control-session-name-prefix",
        "--setting-sources", "--settings", "--system-prompt", "--system-prompt-file",
        "--system-prompt-snapshot";
    Keep Optional: "--debug" | "-d", "--prompt-suggestions", "--remote-control";
    Keep Many: "--add-dir", "--allowed-tools" | "--allowedTools", "--betas",
        "--disallowed-tools" | "--disallowedTools", "--mcp-config", "--tools";

    Drop Flag: "--continue" | "-c", "--fork-session";
    Drop One: "--name" | "-n", "--resume-drops-turn", "--resume-session-at", "--session-id";
    Drop Optional: "--from-pr", "--resume" | "-r", "--teleport", "--worktree" | "-w";
    Drop Many: "--file";

    Piped Flag: "--allow-account-switch", "--forward-subagent-text", "--include-hook-events",
        "--include-partial-messages", "--no-session-persistence", "--replay-user-messages";
    Piped One: "--input-format", "--json-schema", "--max-budget-usd", "--max-turns", "--output-format",
        "--permission-prompts";

    HandOver Flag: "--background" | "--bg", "--bare", "--desktop", "--help" | "-h", "--print" | "-p",
        "--safe-mode", "--tmux", "--version" | "-v";
    HandOver One: "--environment";
    HandOver Optional: "--cloud";
};

/// Every subcommand. The last few are ones that `--help` leaves out.
#[rustfmt::skip]
pub static SUBCOMMANDS: &[&str] = &[
    "accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import",
    "install", "kill", "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm", "setup-token",
    "stop", "ultrareview", "update", "upgrade",
    "daemon", "rc", "remote-control",
];
