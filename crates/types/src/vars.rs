//! Every environment variable that switchctl reads or sets.

macro_rules! vars {
    ($($(#[$doc:meta])+ $name:ident;)*) => {
        $($(#[$doc])+ pub const $name: &str = stringify!($name);)*
    };
}

vars! {
    /// Our state dir, in place of `~/.claude-switch`.
    CLAUDE_SWITCH_HOME;
    /// The name that the account had when its environment was built.
    CLAUDE_SWITCH_ACCOUNT;
    /// The pid of the launcher that supervises this Claude.
    CLAUDE_SWITCH_LAUNCHER;
    /// What outranks the account's login in this Claude, if anything does.
    CLAUDE_SWITCH_OVERRIDE;
    /// The ids of the other accounts whose restrictions this Claude was given, with commas between.
    CLAUDE_SWITCH_RESTRICTED_BY;
    /// The real `claude`, when PATH should not be searched.
    CLAUDE_SWITCH_CLAUDE;
    /// How many of our launchers stand above this process, to stop shims that call each other.
    CLAUDE_SWITCH_DEPTH;
    /// The programs that those launchers took for Claude Code, joined as in PATH.
    CLAUDE_SWITCH_TRIED;
    /// Set for the user's earlier statusline, so that ours never runs inside itself.
    CLAUDE_SWITCH_STATUSLINE;
    /// The user's own `BROWSER`, while ours stands in for it during a sign-in.
    CLAUDE_SWITCH_BROWSER;
    /// The background commands that Claude is starting, as a JSON array. The mod sets it.
    CLAUDE_SWITCH_ANNOUNCED;
    /// The user's own `CLAUDE_CODE_SHELL_PREFIX`, while ours stands in for it. The mod sets it.
    CLAUDE_SWITCH_PREFIX;
    /// In a command's holder and keeper, the script that they run.
    CLAUDE_SWITCH_KEEPER;
    /// A script that must not show in its shell's arguments.
    CLAUDE_SWITCH_SCRIPT;
    /// The conversation that a background session was started as a copy of.
    CLAUDE_SWITCH_FORK_OF;
    /// The id of the account that a background session was started on by name.
    CLAUDE_SWITCH_NAMED;

    /// Claude's config dir, which is what an account is.
    CLAUDE_CONFIG_DIR;
    /// Set by Claude for its hooks and tool calls.
    CLAUDECODE;
    /// The program that Claude hands each command, hook and MCP server to.
    CLAUDE_CODE_SHELL_PREFIX;
    /// The pid of the Claude that runs this hook or tool call.
    CLAUDE_PID;
    /// The conversation that a hook or tool call belongs to.
    CLAUDE_CODE_SESSION_ID;
    /// The folder of the background session that a hook or tool call runs in, or runs below.
    CLAUDE_JOB_DIR;
    /// How Claude was started. It sets this for everything that it runs.
    CLAUDE_CODE_ENTRYPOINT;
    /// `0` in a conversation that nobody is watching, such as one in Claude's daemon.
    CLAUDE_CODE_SESSION_ATTENDED;
    /// Marks a Claude started by another. It stops the transcript from being saved.
    CLAUDE_CODE_CHILD_SESSION;
    /// Set while Remote Control is on.
    CLAUDE_CODE_BRIDGE_SESSION_ID;
    /// Gives accounts that share plugins one spelling of their folder.
    CLAUDE_CODE_PLUGIN_CACHE_DIR;
    /// Stops Claude from rewriting the tab title.
    CLAUDE_CODE_DISABLE_TERMINAL_TITLE;
    /// Among other things, turns Claude's usage query off.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC;
    /// Where Claude keeps its temporary files.
    CLAUDE_CODE_TMPDIR;
    /// Set to 1, it makes Claude neither read nor write any project's memory.
    CLAUDE_CODE_DISABLE_AUTO_MEMORY;
    /// The dir in which Claude keeps memory, in place of the config dir.
    CLAUDE_CODE_REMOTE_MEMORY_DIR;
    /// The Git Bash that Claude runs commands with on Windows.
    CLAUDE_CODE_GIT_BASH_PATH;
    /// Has a Claude on pipes report when its session runs and rests.
    CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS;

    /// The program that opens a URL.
    BROWSER;
    /// The terminal's width.
    COLUMNS;
    /// The user's editor, after `VISUAL`.
    EDITOR;
    /// Asks for output without colour.
    NO_COLOR;
    /// Where programs are looked for.
    PATH;
    /// The folder, as a shell spells it.
    PWD;
    /// The user's shell.
    SHELL;
    /// Set in a session over SSH.
    SSH_CONNECTION;
    /// The kind of terminal.
    TERM;
    /// The tmux server that a program runs under.
    TMUX;
    /// The tmux pane that a program runs in.
    TMUX_PANE;
    /// The user's editor.
    VISUAL;
    /// Where fish and PowerShell keep their profiles.
    XDG_CONFIG_HOME;
    /// Where zsh keeps its profile.
    ZDOTDIR;
}

/// The user's home. We never change it.
pub const HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// What a Claude tells its hooks and tool calls about itself. A tmux server or an editor that was
/// started from one keeps these long after they stop being true.
pub const CLAUDE_SESSION: &[&str] = &[
    CLAUDECODE,
    CLAUDE_PID,
    CLAUDE_CODE_SESSION_ID,
    CLAUDE_CODE_SESSION_ATTENDED,
    CLAUDE_CODE_CHILD_SESSION,
    CLAUDE_CODE_BRIDGE_SESSION_ID,
    CLAUDE_CODE_ENTRYPOINT,
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
];
