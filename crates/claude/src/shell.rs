//! How Claude runs the commands of its Bash and Monitor tools.

use std::process::Command;
use std::time::Duration;

use switch_types::{Env, vars};

/// How long after SIGTERM Claude kills what is left of a command.
pub const KILL_TIMEOUT: Duration = Duration::from_millis(1500);

/// Claude ends a background command whose output file grows past this.
pub const MOST_OUTPUT: u64 = 5 << 30;

/// What Claude starts for `script`, which is a tool's or a hook's, when it gives that `env`.
pub fn command(env: &Env, script: &str) -> Command {
    let is_tool = is_tools(script);
    // For a tool, Claude sets `SHELL` to the shell that it has chosen.
    let shell = if is_tool { env.text(vars::SHELL) } else { None };
    let mut command = Command::new(shell.unwrap_or("/bin/sh"));
    command.env_clear().envs(env.iter()).arg("-c");
    match env.text(vars::CLAUDE_CODE_SHELL_PREFIX) {
        Some(prefix) if !prefix.is_empty() => command.arg(with_prefix(prefix, script)),
        // These would find the shell by its arguments.
        _ if is_tool && (script.contains("pkill") || script.contains("pgrep")) => {
            let name = vars::CLAUDE_SWITCH_SCRIPT;
            command.env(name, script).arg(format!("eval \"unset {name}; ${name}\""))
        }
        _ => command.arg(script),
    };
    command
}

/// The line that hands `script` to `prefix`, whose arguments begin at its last ` -`.
fn with_prefix(prefix: &str, script: &str) -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let (program, arguments) = prefix.split_at(prefix.rfind(" -").unwrap_or(prefix.len()));
    format!("{}{arguments} {}", quote(program), quote(script))
}

/// Whether `script` is a tool's command, and not a hook or an MCP server.
fn is_tools(script: &str) -> bool {
    script.contains("pwd -P >|") && script.trim_end_matches(['\'', '"', '\\']).ends_with("-cwd")
}

/// Whether `script` is what Claude makes of `command`. It quotes it, and may redirect its input.
pub fn runs(script: &str, command: &str) -> bool {
    let bare =
        |text: &str| text.replace(['\'', '"', '\\', ' ', '\n'], "").replace("</dev/null", "");
    bare(script).contains(&format!("eval{}&&pwd-P", bare(command)))
}

/// Whether the process with `env` is inside Claude's sandbox.
pub fn is_sandboxed(env: &Env) -> bool {
    env.get("SANDBOX_RUNTIME").is_some()
}

#[test]
fn a_script_runs_its_whole_command_and_no_part_of_it() {
    let script = r#"true && eval 'make '"'"'a b'"'"' && ls' < /dev/null && pwd -P >| /t/c-1-cwd"#;
    assert!(runs(script, "make 'a b' && ls"));
    assert!(!runs(script, "make 'a b'") && !runs(script, "ls"));
}
