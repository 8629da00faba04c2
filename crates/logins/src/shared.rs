//! One answer from Claude for all the processes that want it at the same time.

use std::io;
use std::time::Duration;

use camino::Utf8Path;
use switch_files::Lock;

/// How long a process that shows no progress is waited for. It may be suspended.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(3);

/// What `known` gives once no other process is asking under `lock`, or else what `ask` does.
pub(crate) fn answer<T>(
    lock: &Utf8Path,
    known: impl Fn() -> Option<T>,
    ask: impl FnOnce() -> T,
) -> io::Result<T> {
    if let Some(answer) = known() {
        return Ok(answer);
    }
    let turn = match Lock::acquire_unless_stuck(lock, SILENCE_TIMEOUT) {
        Ok(turn) => turn,
        // The lock only saves a second question, so we go on without it.
        Err(why) if why.kind() == io::ErrorKind::TimedOut => return Ok(known().unwrap_or_else(ask)),
        Err(why) => return Err(why),
    };
    Ok(known().unwrap_or_else(|| turn.showing_progress(ask)))
}
