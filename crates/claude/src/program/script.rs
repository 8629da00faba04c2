//! What a `claude` that is a script does on its way to Claude Code, as far as its text tells.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use switch_types::{Env, vars};

use crate::{overrides, settings};

const SANDBOXES: &[&str] = &[
    "bwrap",
    "docker",
    "firejail",
    "landrun",
    "nsjail",
    "podman",
    "sandbox-exec",
    "srt",
    "systemd-run",
    "unshare",
];

const SHELLS: [&str; 5] = ["bash", "dash", "ksh", "sh", "zsh"];

/// Claude Code from npm has been a script too, but far longer than this.
const LONGEST: u64 = 64 << 10;

/// The text of a script that stands in for Claude Code.
#[derive(Clone, Debug)]
pub struct Script(String);

impl Script {
    /// The program at `path`, if it is a short text.
    pub fn read(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(|it| it.is_file() && it.len() < LONGEST)?;
        let bytes = fs_err::read(path).ok().filter(|bytes| !bytes.contains(&0))?;
        Some(Self(String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn code(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
    }

    /// Whether one of `wanted` is a word of the code. To read a variable does not count.
    fn has_any(&self, wanted: &[&str]) -> bool {
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"_-$".contains(c);
        let has = |line: String| line.split(is_separator).any(|word| wanted.contains(&word));
        !cfg!(windows) && self.code().map(|line| line.replace("${", "$")).any(has)
    }

    /// Whether it sets the home, the config dir or a login.
    pub fn chooses_account(&self) -> bool {
        let mut words = self.code().flat_map(str::split_whitespace);
        let variables = Vec::from_iter(overrides::names().chain([vars::CLAUDE_CONFIG_DIR]));
        self.has_any(&variables) || (!cfg!(windows) && words.any(|it| it.starts_with("HOME=")))
    }

    /// Whether it names a program that runs another in a sandbox.
    pub fn starts_sandbox(&self) -> bool {
        self.has_any(SANDBOXES)
    }

    /// The value of a `--settings` that its last command puts before its own arguments, if no shell
    /// is needed to know it.
    pub(super) fn settings(&self, env: &Env) -> Option<String> {
        let text = self.code().collect::<Vec<_>>().join("\n").replace("\\\n", " ");
        // A command that is indented, or one of several, depends on a condition.
        let last = text.lines().next_back().filter(|it| !it.starts_with(char::is_whitespace))?;
        let words = shlex::split(last)?;
        let before = &words[..words.iter().position(|word| word == "$@")?];
        if before.iter().any(|word| ["&&", "||"].contains(&word.as_str()) || word.ends_with(';')) {
            return None;
        }
        let args = crate::args::Args::parse(before.iter().map(Into::into));
        let value = args.value(settings::OPTION)?.to_str()?;
        if value.starts_with('{') {
            // Only single quotes keep a shell from changing it.
            return last.contains(&format!("'{value}'")).then(|| value.to_owned());
        }
        let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| value.strip_prefix(home));
        let path = in_home.map_or(Some(value.into()), |rest| Some(env.home()?.join(rest)))?;
        (path.is_absolute() && path.is_file()).then(|| path.into())
    }

    /// For a shell script that names `--settings`: the words that go before its path, to run it with
    /// each `exec` going through our `launcher`. That sees the arguments which the script has built.
    pub(super) fn shell_through(&self, launcher: &Utf8Path) -> Option<Vec<OsString>> {
        let first_line = self.0.lines().next()?.strip_prefix("#!")?;
        let shell = Vec::from_iter(first_line.split_whitespace());
        let is_shell = |word: &&str| SHELLS.iter().any(|it| Path::new(word).ends_with(it));
        if !shell.iter().any(is_shell)
            || shell.contains(&"-")
            || !self.code().any(|line| line.contains(settings::OPTION))
            || !self.execs_only_programs()
        {
            return None;
        }
        let exec = format!("exec {} {}", shlex::try_quote(launcher.as_str()).ok()?, super::EXEC);
        let code = format!(
            "[ -z \"${{BASH_VERSION-}}\" ] || shopt -s expand_aliases; alias exec={}; . \"$0\"",
            shlex::try_quote(&exec).ok()?
        );
        Some(shell.into_iter().chain(["-c", &code]).map(Into::into).collect())
    }

    /// Whether each `exec` is followed by a program. One that only redirects, or has options, must
    /// stay the shell's own, and code that the script takes from elsewhere may have such.
    fn execs_only_programs(&self) -> bool {
        let names_no_program = |rest: &str| {
            let rest = rest.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
            rest.starts_with(['<', '>', '-', '{', '&'])
        };
        let mut commands = self.code().flat_map(|line| line.split([';', '&', '|', '{', '(']));
        let reads_code = |command: &str| {
            let mut words = command.split_whitespace();
            let first = words.find(|it| !["if", "then", "else", "do", "!"].contains(it));
            matches!(first, Some("." | "\\." | "source" | "eval"))
        };
        !self.code().flat_map(|line| line.split("exec").skip(1)).any(names_no_program)
            && !commands.any(reads_code)
    }

    /// The program that this runs, if it is the batch file that npm or pnpm put in `dir` for Claude
    /// Code. cmd cannot hand on an argument with a line break, and reads the others again.
    pub(super) fn program_behind_shim(&self, dir: &Path) -> Option<PathBuf> {
        let call = self.code().next_back()?.trim_start_matches([' ', '@']);
        let (program, rest) = call.strip_prefix('"')?.split_once('"')?;
        let relative = ["%dp0%\\", "%~dp0\\"].iter().find_map(|it| program.strip_prefix(it))?;
        let path = relative.split('\\').fold(dir.to_owned(), |path, part| path.join(part));
        let is_claude = relative.contains("node_modules") && relative.ends_with("\\claude.exe");
        (is_claude && rest.trim() == "%*" && path.is_file()).then_some(path)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn to_read_the_config_dir_is_not_to_choose_it() {
        let chooses = |text: &str| Script(text.to_owned()).chooses_account();
        assert!(chooses("export CLAUDE_CONFIG_DIR=~/w") && chooses("unset CLAUDE_CONFIG_DIR"));
        assert!(!chooses("ls ${CLAUDE_CONFIG_DIR:-$HOME/.claude}\n# CLAUDE_CONFIG_DIR=x"));
    }

    #[test]
    fn a_script_runs_as_it_is_if_an_exec_of_its_may_run_no_program() {
        let is_changed = |code: &str| {
            let script = Script(format!("#!/bin/sh\n{code}\nexec c --settings \"$s\" \"$@\""));
            script.shell_through("/launch".into()).is_some()
        };
        assert!(is_changed("cd ."));
        for code in ["exec 3>&1", "exec>log", "exec -a x y", "[ -f a ] && . a", "eval \"$(a)\""] {
            assert!(!is_changed(code), "{code}");
        }
    }

    #[test]
    fn only_settings_that_are_always_passed_and_plain_to_see_are_known() {
        let env = Env::default().with(vars::HOME, env!("CARGO_MANIFEST_DIR"));
        let settings = |text: &str| Script(text.to_owned()).settings(&env);
        let file = Some(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml").to_owned());
        assert_eq!(settings("exec c \\\n  --settings \"$HOME/Cargo.toml\" \"$@\"\n"), file);
        assert_eq!(settings(r#"c --settings='{"a": "$b"}' "$@""#).unwrap(), r#"{"a": "$b"}"#);
        for unknown in [
            r#"c --settings "{\"a\": \"$b\"}" "$@""#,
            r#"c --settings "$file" "$@""#,
            r#"c "$@" --settings '{}'"#,
            r#"[ -n "$X" ] && c --settings '{}' "$@""#,
            "if x; then\n  exec c --settings '{}' \"$@\"\nfi",
        ] {
            assert_eq!(settings(unknown), None, "{unknown}");
        }
    }
}
