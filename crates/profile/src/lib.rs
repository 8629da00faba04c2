//! Shell code and marked profile blocks for bash, zsh, fish, PowerShell and cmd.
//!
//! A profile gets one short block that loads a generated file, so later changes never edit a
//! dotfile. Nothing here edits a file: each function returns text or bytes for the caller to show
//! and then save.
//!
//! | To | Use |
//! |---|---|
//! | Quote a word, or set or unset a variable | [`Shell`] |
//! | Find the user's profiles | [`find_profiles`], [`login_files`] |
//! | Ask a shell what `claude` is there | [`ask`] |
//! | Generate the shell files, cmd's shims and the line that loads them | [`Layout`] |
//! | Put that line in a profile, and take it out again | [`with_block`], [`without_block`] |
//! | Do that for another program, under its own markers | [`Markers`] |
//!
//! ```
//! use switch_profile::{Layout, Shell, with_block, without_block};
//!
//! let layout = Layout::new("/home/sam".into(), "/home/sam/.claude-switch".into());
//! let generated = layout.init_script(Shell::Zsh)?; // belongs at `layout.init_path(Shell::Zsh)`
//! assert!(generated.contains("function claude"));
//!
//! let profile = b"setopt autocd";
//! let edited = with_block(profile, Shell::Zsh, &layout.source_line(Shell::Zsh))?;
//! assert_eq!(without_block(&edited)?, profile);
//!
//! assert_eq!(Shell::Fish.export("GREETING", "it's")?, r"set -gx GREETING 'it\'s'");
//! # Ok::<(), switch_profile::Error>(())
//! ```

pub mod ask;
mod block;
mod encoding;
mod find;
mod layout;
mod mise;
pub mod powershell;
mod process;
mod shell;

pub use block::{Markers, with_block, without_block};
pub use encoding::text;
pub use find::{Profile, find_profiles, hidden_by, login_files, zsh_profiles};
pub use layout::{Layout, is_shim};
pub use mise::mise_path;
pub use shell::Shell;
pub use switch_types::{AccountName, Env, Hint};

/// Why shell code could not be written, or a profile edited.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text names no [`Shell`].
    #[error("`{0}` is not a shell that switchctl knows")]
    UnknownShell(String),
    /// No quoting makes this safe in that shell.
    #[error("`{text}` cannot be written safely for {shell}")]
    #[expect(missing_docs, reason = "the message says what the fields are")]
    #[non_exhaustive]
    Unquotable { shell: Shell, text: String },
    /// A dir's name holds the character that separates the entries of PATH.
    #[error("{0} cannot go on PATH, since it contains PATH's separator")]
    Separator(camino::Utf8PathBuf),
    /// The marker on this line has no partner, so the block's extent is unknown.
    #[error("the marker on line {0} has no partner")]
    Unbalanced(usize),
    /// The text cannot serve as one of a block's [`Markers`].
    #[error("{0:?} cannot mark a block")]
    Marker(String),
    /// The profile is not text that its shell can read.
    #[error("it is {0}")]
    Encoding(&'static str),
    /// Any edit would break the profile's signature.
    #[error("it is signed, and an edit would break the signature")]
    Signed,
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::UnknownShell(typed) => match switch_types::text::nearest(typed, shell::names()) {
                Some(name) => return Some(format!("did you mean `{name}`?")),
                None => "choose from bash, zsh, fish, powershell, pwsh, cmd",
            },
            Self::Unquotable { .. } => return None,
            Self::Separator(_) => "set CLAUDE_SWITCH_HOME to a dir without it",
            Self::Unbalanced(_) => "delete that line, and what is left of its block",
            Self::Marker(_) => "use two different comments, each one line that starts with `#`",
            Self::Encoding(_) => "save it as UTF-8",
            Self::Signed => "name another profile with `--profile SHELL=PATH`",
        };
        Some(hint.to_owned())
    }
}
