//! The test kit's side of `cargo xtask contract`: another Claude Code, and the list of tests that run it.

use std::env;
use std::io::Write;

use crate::{CLAUDE_VERSION, Must};

/// Names the file for the list. While it is set, tests end as soon as their kind is known.
const LIST: &str = "SWITCHCTL_LIST_REAL";

/// The version of the real Claude Code that tests run: `$SWITCHCTL_CLAUDE_VERSION`, else the pinned one.
pub fn real_version() -> String {
    env::var("SWITCHCTL_CLAUDE_VERSION").unwrap_or_else(|_| CLAUDE_VERSION.to_owned())
}

/// Called when a test asks for the real Claude Code. It goes on the list, if one is being made.
pub(crate) fn note_real_test() {
    let Some(list) = env::var_os(LIST) else { return };
    let (binary, thread) = (env::current_exe().must(), std::thread::current());
    let stem = binary.file_stem().unwrap_or_default().to_string_lossy();
    let area = stem.rsplit_once('-').map_or(&*stem, |(area, _hash)| area);
    let line = format!("{area} {}\n", thread.name().expect("a test asks on its own thread"));
    let mut list = fs_err::OpenOptions::new().append(true).open(list).must();
    list.write_all(line.as_bytes()).must();
    stop_if_listing();
}

/// Called before a test starts a program. One that runs the real Claude Code has asked for it by then.
pub(crate) fn stop_if_listing() {
    if env::var_os(LIST).is_some() {
        std::panic::resume_unwind(Box::new(()));
    }
}
