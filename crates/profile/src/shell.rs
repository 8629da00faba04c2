//! The shells, and how each takes text as text.

use std::fmt::{self, Write};
use std::str::FromStr;

use crate::Error;

/// A shell's language. It is parsed from a name or a path such as `/bin/zsh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Shell {
    /// bash. Its quoting, `export` and `unset` lines suit any POSIX shell.
    Bash,
    /// zsh.
    Zsh,
    /// fish.
    Fish,
    /// Windows PowerShell 5.1 and PowerShell 7.
    PowerShell,
    /// `cmd.exe`.
    Cmd,
}

/// The first name of each shell is the one that is shown.
const NAMES: &[(&str, Shell)] = &[
    ("bash", Shell::Bash),
    ("zsh", Shell::Zsh),
    ("fish", Shell::Fish),
    ("powershell", Shell::PowerShell),
    ("pwsh", Shell::PowerShell),
    ("cmd", Shell::Cmd),
    ("sh", Shell::Bash),
    ("dash", Shell::Bash),
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().map(|&(name, _)| name)
}

impl Shell {
    /// The shell's name in lower case.
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|&&(_, shell)| shell == self).map_or("", |&(name, _)| name)
    }

    /// `text` as one word that this shell does not interpret.
    ///
    /// cmd has no such form for `"`, `%`, `!` or a line break; [`Shell::export`] refuses those.
    pub fn quote(self, text: &str) -> String {
        match self {
            Self::Bash | Self::Zsh => format!("'{}'", text.replace('\'', r"'\''")),
            Self::Fish => format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'")),
            Self::PowerShell => quote_for_powershell(text),
            Self::Cmd => format!("\"{}\"", text.replace('"', "\"\"")),
        }
    }

    /// A statement that sets an environment variable, and is safe to evaluate.
    pub fn export(self, name: &str, value: &str) -> Result<String, Error> {
        self.check_name(name)?;
        let unsafe_in_cmd = |c: char| matches!(c, '"' | '%' | '!') || c.is_control();
        if value.contains('\0') || (self == Self::Cmd && value.contains(unsafe_in_cmd)) {
            return Err(Error::Unquotable { shell: self, text: value.to_owned() });
        }
        Ok(match self {
            Self::Bash | Self::Zsh => format!("export {name}={}", self.quote(value)),
            Self::Fish => format!("set -gx {name} {}", self.quote(value)),
            Self::PowerShell => format!("$env:{name} = {}", self.quote(value)),
            Self::Cmd => format!("set \"{name}={value}\""),
        })
    }

    /// A statement that unsets an environment variable, and succeeds if it was not set.
    pub fn unset(self, name: &str) -> Result<String, Error> {
        self.check_name(name)?;
        Ok(match self {
            Self::Bash | Self::Zsh => format!("unset {name}"),
            // Without `-g` this could erase a universal variable, for every shell and for good.
            Self::Fish => format!("set -e -g {name}; or true"),
            Self::PowerShell => format!("Remove-Item Env:{name} -ErrorAction Ignore"),
            Self::Cmd => format!("set \"{name}=\""),
        })
    }

    fn check_name(self, name: &str) -> Result<(), Error> {
        let plain = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if plain { Ok(()) } else { Err(Error::Unquotable { shell: self, text: name.to_owned() }) }
    }
}

/// The result is one line of ASCII, which means the same in every code page. That also keeps out
/// the curly quotes that PowerShell takes for real ones.
fn quote_for_powershell(text: &str) -> String {
    let plain = |unit: u16| (0x20..0x7f).contains(&unit);
    if text.encode_utf16().all(plain) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let mut quoted = String::from('"');
    for unit in text.encode_utf16() {
        let _ = match char::from(unit as u8) {
            _ if !plain(unit) => write!(quoted, "$([char]{unit:#x})"),
            c @ ('"' | '$' | '`') => write!(quoted, "`{c}"),
            c => write!(quoted, "{c}"),
        };
    }
    quoted + "\""
}

impl FromStr for Shell {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let program = text.rsplit(['/', '\\']).next().unwrap_or(text).to_ascii_lowercase();
        let found = NAMES.iter().find(|(name, _)| *name == program.trim_end_matches(".exe"));
        found.map(|&(_, shell)| shell).ok_or_else(|| Error::UnknownShell(text.to_owned()))
    }
}

impl fmt::Display for Shell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Hint;

    #[test]
    fn a_shell_is_known_by_name_or_path_and_a_typo_gets_a_hint() {
        assert_eq!("/usr/bin/zsh".parse(), Ok(Shell::Zsh));
        assert_eq!(r"C:\PowerShell\7\PWSH.EXE".parse(), Ok(Shell::PowerShell));
        assert_eq!("fsih".parse::<Shell>().unwrap_err().hint().unwrap(), "did you mean `fish`?");
    }

    #[test]
    fn what_cannot_be_quoted_is_refused() {
        assert!(Shell::Bash.unset("A;B").is_err() && Shell::Fish.export("", "x").is_err());
        assert!(Shell::Cmd.export("A", "\" & calc").is_err());
        assert_eq!(Shell::Cmd.export("A", "b & c").unwrap(), "set \"A=b & c\"");
    }
}
