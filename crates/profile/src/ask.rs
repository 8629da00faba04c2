//! Asking a shell what `claude` and `claude-NAME` are, once it has read the user's start-up files.
//!
//! The shell has no terminal and is killed at a deadline. The history, caches and dirs that it would
//! write by itself are not written; what the user's own lines do, they do as in any new shell.

mod command;
mod mode;

use std::io;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
pub use mode::Mode;
use switch_types::Env;

use crate::{Shell, process};

/// Long enough for a slow profile on a busy machine.
pub const DEADLINE: Duration = Duration::from_secs(10);

const START: &str = "\0switchctl-answer\0";
const END: &str = "switchctl-end\0";

/// What a shell said.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// The dirs on its PATH.
    pub path: Vec<Utf8PathBuf>,
    /// Its definitions of `claude` and of names that start with `claude-`, aliases first.
    pub definitions: Vec<Definition>,
    /// The dir of zsh's start-up files.
    pub zdotdir: Option<Utf8PathBuf>,
}

/// An alias, function or abbreviation. Its text may hold secrets, so it can be searched but not shown.
#[derive(Clone, PartialEq, Eq)]
pub struct Definition {
    /// The command that it defines.
    pub name: String,
    /// `alias`, `function` or `abbreviation`.
    pub kind: String,
    body: String,
}

impl Definition {
    /// Whether its text contains `text`.
    pub fn mentions(&self, text: &str) -> bool {
        self.body.contains(text)
    }

    /// Whether its text has `claude` or `claude-NAME` as a word, and not only at the end of a path.
    pub fn calls_claude(&self) -> bool {
        let mut words = self.body.split(|c: char| c.is_whitespace() || "'\";&|(){}".contains(c));
        words.any(|word| is_claude(word.trim_start_matches('\\')))
    }
}

impl std::fmt::Debug for Definition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

/// Why a shell gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NoAnswer {
    /// The shell is not installed, is cmd, or is itself being asked by a process above this one.
    #[error("it cannot be asked")]
    Unavailable,
    /// Its start-up files were still running at the deadline.
    #[error("its start-up files did not finish in time")]
    TimedOut,
    /// Its start-up files exited, or replaced it with another program.
    #[error("it ended before it could answer")]
    Ended,
    /// It could not be started.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Starts `shell` in `env` and asks it. `profile` is its profile, as [`crate::find_profiles`] gives it.
pub fn ask(
    shell: Shell,
    profile: &Utf8Path,
    mode: Mode,
    env: &Env,
    deadline: Duration,
) -> Result<Answer, NoAnswer> {
    let prepared = command::prepare(shell, profile, mode, env)?;
    let (command, _scratch) = prepared.ok_or(NoAnswer::Unavailable)?;
    match process::output_until(command, END.as_bytes(), deadline) {
        Ok(output) => parse(&String::from_utf8_lossy(&output)).ok_or(NoAnswer::Ended),
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(NoAnswer::TimedOut),
        Err(error) => Err(error.into()),
    }
}

fn is_claude(word: &str) -> bool {
    word == "claude" || word.starts_with("claude-")
}

/// Each field ends with a NUL: PATH, ZDOTDIR, and then a kind, a name and a text for each definition.
fn parse(output: &str) -> Option<Answer> {
    let (_, answer) = output.strip_suffix(END)?.split_once(START)?;
    let fields: Vec<_> = answer.split_terminator('\0').collect();
    let [path, zdotdir, rest @ ..] = &fields[..] else { return None };
    let definitions = rest.as_chunks().0.iter().filter(|[_, name, _]| is_claude(name));
    let definitions = definitions.map(|&[kind, name, body]| Definition {
        name: name.to_owned(),
        kind: kind.to_owned(),
        body: body.to_owned(),
    });
    Some(Answer {
        path: std::env::split_paths(path).filter_map(|dir| dir.try_into().ok()).collect(),
        definitions: definitions.collect(),
        zdotdir: (!zdotdir.is_empty()).then(|| zdotdir.into()),
    })
}
