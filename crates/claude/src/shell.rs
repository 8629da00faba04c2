//! How Claude runs the commands of its Bash and Monitor tools.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::{Env, vars};

/// The shells that Claude can use, in the order in which it looks for them.
pub const KINDS: [&str; 2] = ["zsh", "bash"];

/// How long after SIGTERM Claude kills what is left of a command.
pub const KILL_FOLLOWS: Duration = Duration::from_millis(1500);

/// Claude ends a background command whose output file grows past this.
pub const MOST_OUTPUT: u64 = 5 << 30;

/// Which shell Claude takes the program at `path` for. It goes by the whole path.
pub fn kind(path: &Utf8Path) -> Option<&'static str> {
    KINDS.into_iter().find(|kind| path.as_str().contains(kind))
}

/// The shell that a Claude in `env` uses, if that is certain.
pub fn chosen(env: &Env) -> Option<Utf8PathBuf> {
    let named =
        [vars::CLAUDE_CODE_SHELL, vars::SHELL].map(|name| env.text(name).map(Utf8Path::new));
    if let Some(named) = named.into_iter().flatten().find(|path| kind(path).is_some()) {
        return (named.is_absolute() && named.is_file()).then(|| named.to_owned());
    }
    let on_path = |kind| which::which_in_global(kind, env.get(vars::PATH)).ok()?.next();
    let usual = |kind| {
        let dirs = ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];
        dirs.map(|dir| Utf8Path::new(dir).join(kind)).into_iter().find(|path| path.is_file())
    };
    KINDS
        .into_iter()
        .find_map(|kind| on_path(kind).and_then(|it| it.try_into().ok()).or_else(|| usual(kind)))
}

/// Whether a shell's `script` is a tool's command, and not one of Claude's looks at the shell.
pub fn is_command(script: &str) -> bool {
    script.contains("pwd -P >|") && script.trim_end_matches(['\'', '"', '\\']).ends_with("-cwd")
}

/// Whether `script` is what Claude makes of `command`. It quotes it, and may redirect its input.
pub fn runs(script: &str, command: &str) -> bool {
    let bare =
        |text: &str| text.replace(['\'', '"', '\\', ' ', '\n'], "").replace("</dev/null", "");
    bare(script).contains(&format!("eval{}&&", bare(command)))
}

/// Whether the process with `env` is inside Claude's sandbox.
pub fn is_sandboxed(env: &Env) -> bool {
    env.get("SANDBOX_RUNTIME").is_some()
}
