//! Running a shell away from the terminal, for a limited time.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// A profile that prints more than this is not read to its end.
const MOST_OUTPUT: u64 = 16 << 20;

/// What `command` prints until it has printed `end` or closed its output. It is then killed.
///
/// Waiting for the output to close would not do: a profile may start a daemon that keeps it open.
pub(crate) fn output_until(
    mut command: Command,
    end: &'static [u8],
    deadline: Duration,
) -> io::Result<Vec<u8>> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    leave_terminal(&mut command);
    let mut child = command.spawn()?;
    let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(read_until(stdout, end)));
    let output = receiver.recv_timeout(deadline);
    kill(&mut child);
    output.map_err(|_| io::ErrorKind::TimedOut)?
}

fn read_until(stream: impl Read, end: &[u8]) -> io::Result<Vec<u8>> {
    let mut reader = BufReader::new(stream.take(MOST_OUTPUT));
    let mut output = Vec::new();
    let last = end.last().copied().unwrap_or_default();
    while !output.ends_with(end) && reader.read_until(last, &mut output)? > 0 {}
    Ok(output)
}

/// An interactive shell opens the terminal by itself, unless it is in a session that has none.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no stable `setsid`")]
fn leave_terminal(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: `setsid` is one system call, which neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

#[cfg(windows)]
fn leave_terminal(command: &mut Command) {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
}

/// Kills the child, and on Unix whatever its profile left running in its process group.
fn kill(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}
