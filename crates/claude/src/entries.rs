//! What we put in Claude's settings and skills, and how we know it again.
//!
//! These strings are stored in users' files, so every form that a release has written must stay
//! recognisable.

use camino::Utf8Path;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use crate::platform::short_path;

/// Where our entries go in a settings file, as JSON pointers.
pub mod pointer {
    /// The statusline.
    pub const STATUSLINE: &str = "/statusLine";
    /// Its type.
    pub const KIND: &str = "/statusLine/type";
    /// Its command.
    pub const COMMAND: &str = "/statusLine/command";
    /// The seconds between its runs while Claude is idle.
    pub const INTERVAL: &str = "/statusLine/refreshInterval";
    /// The groups of hooks, by event.
    pub const HOOKS: &str = "/hooks";
}

/// The name of the plugin through which the launcher supplies the skill where it is not installed.
pub const PLUGIN: &str = "switchctl";

/// Seconds between runs of an idle statusline, which keep its countdowns right.
pub const REFRESH_INTERVAL: u64 = 60;

/// The folder of the skill and the mod in a config dir.
pub const SKILL_DIR: &str = "skills/switch";

/// Where the skill goes in a config dir or a plugin.
pub const SKILL_PATH: &str = "skills/switch/SKILL.md";

/// The skill. Its body reaches the model only if the hook does not run.
pub const SKILL: &str = "\
---
name: switch
description: Move this conversation to another account, or manage accounts (switchctl)
argument-hint: \"[ACCOUNT] | list | add NAME | login NAME | auto on|off | context on|off|now | help\"
disable-model-invocation: true
---
<!-- Written by switchctl. -->
A hook answers `/switch`, and it did not run, so nothing was switched. Use no tools. Tell the user
that hooks are off or missing in this session, and that `switchctl doctor` will say why.
";

/// Whether a `SKILL.md` is ours, from this release or another.
pub fn is_our_skill(text: &str) -> bool {
    text.contains("<!-- Written by switchctl. -->")
}

const WITH: &str = "--with";
const WITH_ENCODED: &str = "--with-encoded";

/// One word for `sh`, relative to `$HOME` where it can be, since settings travel between machines.
fn sh_path(path: &Utf8Path, home: &Utf8Path) -> String {
    match path.strip_prefix(home) {
        Ok(rest) => format!("\"$HOME\"/{}", sh_word(rest.as_str())),
        Err(_) => sh_word(path.as_str()),
    }
}

fn sh_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The `statusLine.command` that runs `binary`, and through it the user's `earlier` command.
///
/// Where the binary is missing, the Unix form runs only the earlier command, or nothing.
pub fn statusline_command(binary: &Utf8Path, home: &Utf8Path, earlier: Option<&str>) -> String {
    if cfg!(windows) {
        return windows_statusline_command(binary, earlier);
    }
    let binary = sh_path(binary, home);
    match earlier.map(sh_word) {
        None => format!(r#"s={binary}; [ ! -x "$s" ] || exec "$s""#),
        Some(earlier) => format!(
            r#"s={binary}; set -- {WITH} {earlier} ; [ -x "$s" ] && exec "$s" "$@"; eval "set --; $2""#
        ),
    }
}

/// Claude runs this through Git Bash or PowerShell, which agree only on words with no quotes.
fn windows_statusline_command(binary: &Utf8Path, earlier: Option<&str>) -> String {
    let plain = |path: &str| path.chars().all(|c| c.is_alphanumeric() || ":/\\._-~".contains(c));
    let folder = binary.parent().unwrap_or(binary);
    let folder = if plain(folder.as_str()) { folder.to_owned() } else { short_path(folder) };
    let binary = folder.join(binary.file_name().unwrap_or_default()).as_str().replace('\\', "/");
    // A volume without short names leaves only Git Bash's quoting.
    let binary = if plain(&binary) { binary } else { sh_word(&binary) };
    match earlier {
        None => binary,
        Some(earlier) => {
            format!("{binary} {WITH_ENCODED} {}", utf8_percent_encode(earlier, NON_ALPHANUMERIC))
        }
    }
}

/// Whether a `statusLine.command` is ours.
pub fn is_our_statusline(command: &str) -> bool {
    names_binary(command, "cc-statusline")
}

/// The user's earlier command, out of a `statusLine.command` of ours.
pub fn earlier_statusline(command: &str) -> Option<String> {
    earlier_in_args(&shlex::split(command)?)
}

/// The user's earlier command, out of the arguments that `cc-statusline` was given.
pub fn earlier_in_args(args: &[String]) -> Option<String> {
    args.windows(2).find_map(|pair| match pair[0].as_str() {
        WITH => Some(pair[1].clone()),
        WITH_ENCODED => Some(percent_decode_str(&pair[1]).decode_utf8_lossy().into_owned()),
        _ => None,
    })
}

/// The hook that runs `binary`, for a settings file. On Unix it is silent where that is missing.
pub fn guard_hook(binary: &Utf8Path, home: &Utf8Path) -> Value {
    if cfg!(windows) {
        return direct_hook(binary, &[]);
    }
    let command = format!(r#"s={}; [ ! -x "$s" ] || exec "$s""#, sh_path(binary, home));
    json!({"type": "command", "command": command})
}

/// A hook that runs `binary` with no shell.
pub(crate) fn direct_hook(binary: &Utf8Path, args: &[&str]) -> Value {
    json!({"type": "command", "command": binary, "args": args})
}

/// Whether a hook's `command` is ours.
pub fn is_our_guard(command: &str) -> bool {
    names_binary(command, "cc-guard")
}

/// Other tools have similar names, so ours are known by their folder too.
fn names_binary(command: &str, binary: &str) -> bool {
    let command = command.replace('\\', "/");
    let Some((before, after)) = command.split_once(&format!("libexec/{binary}")) else {
        return false;
    };
    let starts_the_command = !before.contains(';') || before.starts_with("s=");
    let ends_the_name = after
        .strip_prefix(".exe")
        .unwrap_or(after)
        .chars()
        .next()
        .is_none_or(|c| "'\" ".contains(c));
    starts_the_command && ends_the_name
}

#[cfg(test)]
mod tests {
    use super::*;

    const BINARY: &str = "/home/o'hara/.claude-switch/libexec/cc-statusline";

    proptest::proptest! {
        #[test]
        fn the_earlier_command_comes_back_out_of_both_forms(earlier in "[^\\x00]+") {
            let unix = statusline_command(BINARY.into(), "/home/o'hara".into(), Some(&earlier));
            for command in [unix, windows_statusline_command(BINARY.into(), Some(&earlier))] {
                assert!(is_our_statusline(&command), "{command}");
                assert_eq!(earlier_statusline(&command).as_ref(), Some(&earlier));
            }
        }
    }

    #[test]
    fn a_namesake_is_not_ours() {
        assert!(!is_our_statusline("npx cc-statusline"));
        assert!(!is_our_statusline("/usr/libexec/cc-statusline-pro"));
    }

    #[cfg(unix)]
    #[test]
    fn without_the_binary_only_the_earlier_command_runs() {
        let run = |command: &str| {
            let output = std::process::Command::new("/bin/sh")
                .env_clear()
                .args(["-c", command])
                .output()
                .unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        let command = |earlier| statusline_command(BINARY.into(), "/home/o'hara".into(), earlier);
        assert_eq!(run(&command(Some("echo \"it's $#\" # mine"))), "it's 0\n");
        assert_eq!(run(&command(None)), "");
        assert_eq!(run(guard_hook(BINARY.into(), "/".into())["command"].as_str().unwrap()), "");
    }
}
