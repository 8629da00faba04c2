//! Making a `claude -p` fail whose turn the guard has stopped.
//!
//! No answer of a hook does that: Claude prints an empty line and exits with 0, as if all were done.

use std::io::Write;

use jiff::Timestamp;
use rustix::process::{Pid, Signal, kill_process};
use switch_claude::process;
use switch_registry::StateDir;
use switch_types::Env;

/// Ends the Claude above us if it is a script's, after saying `why` on its standard error and in
/// the log. Only Linux lets us reach that stream, and not if it is a socket.
pub(crate) fn fail(state: &StateDir, env: &Env, why: &str) -> Option<()> {
    let pid = process::enclosing_script(env)?;
    state.log(Timestamp::now(), why);
    if let Ok(mut stderr) =
        std::fs::OpenOptions::new().append(true).open(format!("/proc/{pid}/fd/2"))
    {
        let _ = writeln!(stderr, "{why}");
    }
    kill_process(Pid::from_raw(pid.try_into().ok()?)?, Signal::TERM).ok()
}
