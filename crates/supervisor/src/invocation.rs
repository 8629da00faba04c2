//! The launcher's own command line. It takes its role from the name that it is called by.

use std::ffi::OsString;
use std::path::Path;

use crate::{Error, Launch};

impl Launch {
    /// Reads a whole command line, the program's name included:
    ///
    /// - `claude ARGS...`
    /// - `claude-NAME ARGS...`
    /// - `process-wrapper CLAUDE ARGS...`, as editors call it
    /// - `launch [--account NAME] -- ARGS...`, under any other name
    pub fn from_command_line(words: impl IntoIterator<Item = OsString>) -> Result<Self, Error> {
        let mut words = words.into_iter().peekable();
        let program = words.next().unwrap_or_default();
        let called = Path::new(&program).file_stem().unwrap_or_default().to_string_lossy();
        if called == "claude" {
            return Ok(Self::new(words));
        }
        if let Some(name) = called.strip_prefix("claude-") {
            return Ok(Self::new(words).on(name));
        }
        if called == "process-wrapper" {
            let claude = words.next().ok_or(Error::Usage)?;
            return Ok(Self { editors_claude: Some(claude.into()), ..Self::new(words) });
        }
        let name = match words.next_if(|word| word == "--account") {
            Some(_) => Some(words.next().ok_or(Error::Usage)?.to_string_lossy().into_owned()),
            None => None,
        };
        match words.next() {
            Some(word) if word != "--" => Err(Error::Usage),
            _ => Ok(Self { account: name, ..Self::new(words) }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<Launch> {
        Launch::from_command_line(line.split(' ').map(OsString::from)).ok()
    }

    #[test]
    fn the_name_decides_whose_arguments_they_are() {
        assert_eq!(read("/bin/claude --account x"), Some(Launch::new(["--account", "x"])));
        assert_eq!(read("claude-my-work --"), Some(Launch::new(["--"]).on("my-work")));
        assert_eq!(read("launch.exe --account x -- -- a"), Some(Launch::new(["--", "a"]).on("x")));
        assert_eq!(read("launch -p"), None);
        assert_eq!(read("launch --account"), None);
    }
}
