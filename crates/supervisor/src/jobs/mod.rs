//! The work that the machine asks for which takes time, and so runs on threads of its own.

pub(crate) mod brief;
pub(crate) mod evaluate;
pub(crate) mod leaving;
pub(crate) mod ledger;
mod left_behind;
pub(crate) mod limit;
pub(crate) mod notices;
pub(crate) mod poll;
pub(crate) mod preflight;
pub(crate) mod restrictions;

use std::time::{Duration, Instant};

use camino::Utf8Path;
use jiff::Timestamp;

/// Claude writes its transcript and runs the statusline a moment after it fires a hook, and says
/// nothing when it has.
pub(crate) fn await_write<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
    const SHORTEST_NAP: Duration = Duration::from_millis(2);
    const LONGEST_NAP: Duration = Duration::from_millis(20);
    let started = Instant::now();
    loop {
        match look() {
            None if started.elapsed() < WRITE_TIMEOUT => {
                std::thread::sleep((started.elapsed() / 32).clamp(SHORTEST_NAP, LONGEST_NAP));
            }
            found => return found,
        }
    }
}

/// Whether a transcript line of the time `at` can belong to a turn that `began` then.
pub(crate) fn is_since(at: Option<Timestamp>, began: Timestamp) -> bool {
    // A line from before a clock was set back lies in the future, and one from after in the past.
    at.is_none_or(|at| at.as_millisecond() >= began.as_millisecond() || Timestamp::now() < began)
}

/// Whether the file `mark` is missing or older than `interval`. If so, it is made anew.
fn is_due(mark: &Utf8Path, interval: Duration) -> bool {
    let age = mark.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
    age.is_none_or(|age| age > interval) && switch_files::write_cache(mark, b"").is_ok()
}

/// Deletes all but the `kept` newest files in `dir` whose names end in `suffix`.
pub(crate) fn keep_newest(dir: &Utf8Path, suffix: &str, kept: usize) {
    let files = dir.read_dir_utf8().into_iter().flatten().flatten();
    let mut files: Vec<_> = files.filter(|file| file.file_name().ends_with(suffix)).collect();
    if files.len() > kept {
        files.sort_by_cached_key(|file| file.metadata().and_then(|it| it.modified()).ok());
        for file in &files[..files.len() - kept] {
            let _ = fs_err::remove_file(file.path());
        }
    }
}
