//! Two small shell processes that find out what not every Unix tells a process. Each ends when its
//! input closes, and so never outlives its owner.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

struct Shell(Child);

impl Shell {
    fn command(script: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).env_clear().current_dir("/");
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        shell
    }

    fn say(&mut self, line: &str) -> io::Result<()> {
        let input = self.0.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        input.write_all(format!("{line}\n").as_bytes())
    }

    fn hear(&mut self) -> io::Result<()> {
        self.0.stdout.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.read_exact(&mut [0])
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Sends SIGTERM to a process if this one dies before the watchdog is dropped.
pub(super) struct Watchdog(Shell);

impl Watchdog {
    pub(super) fn start() -> io::Result<Self> {
        let script = "read -r pid && { read -r _ || { kill -TERM $pid; kill -CONT $pid; }; }";
        // In a group of its own, the terminal's signals do not reach it.
        Ok(Self(Shell(Shell::command(script).process_group(0).spawn()?)))
    }

    pub(super) fn watch(&mut self, pid: u32) {
        let _ = self.0.say(&pid.to_string());
    }
}

/// Tells a SIGINT or SIGQUIT for our whole process group, as from the keyboard, from one for us
/// alone: it stands in that group, and either of them ends it.
pub(super) struct Witness(Shell);

impl Witness {
    pub(super) fn start() -> io::Result<Self> {
        // Without the trap, SIGQUIT would leave a core dump.
        let script = "trap exit INT QUIT; while read -r _; do echo; done";
        Ok(Self(Shell(Shell::command(script).spawn()?)))
    }

    /// Whether it has had such a signal. If so, it is of no further use.
    pub(super) fn was_signalled(&mut self) -> bool {
        self.0.say("").and_then(|()| self.0.hear()).is_err()
    }
}
