//! The log of what was decided and typed.

use std::io::{self, Write};

use jiff::Timestamp;
use switch_types::text::printable;

use crate::StateDir;

/// Past this size the log moves to `log.old`, in place of the one before it.
const LONGEST: u64 = 1 << 20;

impl StateDir {
    /// Adds a line to the log: the time, our pid, and `message`.
    ///
    /// A log that cannot be written must not stop the work that it describes, so this cannot fail.
    /// Never pass it the user's text or the value of a variable.
    pub fn log(&self, now: Timestamp, message: &str) {
        let _ = self.append(&format!("{now:.0} [{}] {}\n", std::process::id(), printable(message)));
    }

    fn append(&self, line: &str) -> io::Result<()> {
        let path = self.log_path();
        let mut options = fs_err::OpenOptions::new();
        #[cfg(unix)]
        fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.create(true).append(true).open(&path)?;
        file.write_all(line.as_bytes())?;
        if file.metadata()?.len() > LONGEST {
            fs_err::rename(&path, path.with_extension("old"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_bounded_and_a_message_is_one_line() {
        let (_home, state) = crate::state_dir::scratch();
        state.log(Timestamp::UNIX_EPOCH, &"x".repeat(LONGEST as usize));
        state.log(Timestamp::UNIX_EPOCH, "a\nb");
        let expected = format!("1970-01-01T00:00:00Z [{}] a\\nb\n", std::process::id());
        assert_eq!(fs_err::read_to_string(state.log_path()).unwrap(), expected);
    }
}
