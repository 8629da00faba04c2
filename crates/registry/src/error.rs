//! What can go wrong with the state dir.

use camino::Utf8PathBuf;
use switch_types::text::nearest;
use switch_types::{AccountName, Hint, vars};

/// Why the state dir could not be found, read or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("{variable} is not an absolute UTF-8 path")]
    NoHome { variable: &'static str },
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{path} is damaged: {cause}")]
    Damaged { path: Utf8PathBuf, cause: String },
    #[error("{path} belongs to the Python /switch skill")]
    Legacy { path: Utf8PathBuf },
    #[error("{path} was written by a newer switchctl (format {version}), so it is left as it is")]
    Newer { path: Utf8PathBuf, version: u64 },
    #[error("there is no account named `{typed}`")]
    UnknownAccount { typed: String, known: Vec<AccountName> },
    #[error("there is already an account named `{name}`")]
    NameTaken { name: AccountName },
    #[error("that dir is already the account `{name}`")]
    DirTaken { name: AccountName },
    #[error("{dir} is bound to an account that is no longer registered")]
    LostBinding { dir: Utf8PathBuf },
    #[error("{problem}")]
    Setting { problem: crate::problem::Problem },
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoHome { variable } if *variable == vars::HOME => {
                format!("set {variable} to your home folder")
            }
            Self::NoHome { variable } => format!("give {variable} a full path, or unset it"),
            Self::Io(error) if error.kind() == std::io::ErrorKind::TimedOut => {
                "look for it with `jobs` in your other terminals, then try again".to_owned()
            }
            Self::Io(_) => "check the permissions and free space there, then try again".to_owned(),
            Self::Damaged { .. } => {
                "run `switchctl doctor --fix` to restore the last good copy".to_owned()
            }
            Self::Legacy { .. } => "run `switchctl setup` to take it over".to_owned(),
            Self::Newer { .. } => "upgrade switchctl".to_owned(),
            Self::UnknownAccount { known, .. } if known.is_empty() => {
                "there are no accounts yet; run `switchctl setup`".to_owned()
            }
            Self::UnknownAccount { typed, known } => {
                let names: Vec<_> = known.iter().map(AccountName::as_str).collect();
                let all = names.join(", ");
                match nearest(typed, names) {
                    Some(name) => format!("did you mean `{name}`? The accounts are {all}"),
                    None => format!("the accounts are {all}"),
                }
            }
            Self::NameTaken { name } => {
                format!("choose another name, or free it with `switchctl rename {name} NEW`")
            }
            Self::DirTaken { name } => {
                format!("to call it something else, run `switchctl rename {name} NEW`")
            }
            Self::LostBinding { .. } => {
                "run `switchctl bind NAME` or `switchctl unbind` there".to_owned()
            }
            Self::Setting { problem } if problem.line.is_some() => {
                "run `switchctl config edit`".to_owned()
            }
            Self::Setting { .. } => "`switchctl config` lists every key".to_owned(),
        })
    }
}
