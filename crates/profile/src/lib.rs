//! Shell code and marked profile blocks for bash, zsh, fish, PowerShell and cmd.
//!
//! A profile gets one short block that loads a generated file, so later changes never edit a
//! dotfile. Nothing here writes a file: each function returns text or bytes for the caller to show
//! and then save.
//!
//! | To | Use |
//! |---|---|
//! | Quote a word, or set or unset a variable | [`Shell`] |
//! | Find the user's profiles | [`find_profiles`] |
//! | Generate the shell files, cmd's shims and the line that loads them | [`Layout`] |
//! | Put that line in a profile, and take it out again | [`with_block`], [`without_block`] |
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

mod alias;
mod block;
mod encoding;
mod find;
mod layout;
mod powershell;
mod shell;

pub use block::{with_block, without_block};
pub use find::{Profile, find_profiles};
pub use layout::Layout;
pub use shell::Shell;
pub use switch_types::{AccountName, Env, Hint};

/// What only switchctl's own setup and doctor need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::alias::{Alias, claude_alias};
    pub use crate::encoding::text;
    pub use crate::find::login_file_without_bashrc;
    pub use crate::layout::is_shim;
    pub use crate::powershell::{blocking_policies, cmd_path};
}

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
    #[error("the claude-switch marker on line {0} has no partner")]
    Unbalanced(usize),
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
            Self::Encoding(_) => "save it as UTF-8",
            Self::Signed => "name another profile with `--profile SHELL=PATH`",
        };
        Some(hint.to_owned())
    }
}
