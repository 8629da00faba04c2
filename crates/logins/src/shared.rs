//! One answer from Claude for all the processes that want it at the same time.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use switch_files::Lock;

/// How long a process that shows no progress is waited for. It may be suspended.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(3);

/// Claude has as long for a question. If it never answers, each process would else wait for all
/// those before it to give up in turn.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

/// What `known` gives once no other process is asking under `lock`, or else what `ask` does. It
/// fails with [`ErrorKind::TimedOut`] if others have been asking in vain for too long.
pub(crate) fn answer<T>(
    lock: &Utf8Path,
    known: impl Fn() -> Option<T>,
    ask: impl FnOnce() -> T,
) -> io::Result<T> {
    answer_within(ANSWER_TIMEOUT, lock, known, ask)
}

fn answer_within<T>(
    patience: Duration,
    lock: &Utf8Path,
    known: impl Fn() -> Option<T>,
    ask: impl FnOnce() -> T,
) -> io::Result<T> {
    if let Some(answer) = known() {
        return Ok(answer);
    }
    let began = Instant::now();
    let turn = match Lock::acquire_unless_stuck(lock, SILENCE_TIMEOUT, patience) {
        Ok(turn) => Some(turn),
        // The lock only saves a second question, so we go on without it.
        Err(why) if why.kind() == ErrorKind::TimedOut => None,
        Err(why) => return Err(why),
    };
    if let Some(answer) = known() {
        return Ok(answer);
    }
    match turn {
        Some(turn) => Ok(turn.showing_progress(ask)),
        None if began.elapsed() < patience => Ok(ask()),
        None => {
            let cause = "Claude Code has not answered another switchctl that asked the same";
            Err(io::Error::new(ErrorKind::TimedOut, cause))
        }
    }
}

#[test]
fn a_process_that_keeps_asking_in_vain_is_not_waited_for_without_end() {
    let dir = tempfile::tempdir().unwrap();
    let lock = Utf8Path::from_path(dir.path()).unwrap().join("asking");
    let second = || answer_within(Duration::ZERO, &lock, || None, || "asked again");
    let outcome = answer(&lock, || None, second).unwrap();
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::TimedOut);
    assert_eq!(second().unwrap(), "asked again");
}
