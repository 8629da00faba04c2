//! The screen under wine, whose console shows escape sequences as text. There `xtask/wine` has
//! programs write to a file in its place.

use std::io::Read;
use std::path::Path;
use std::sync::Weak;
use std::thread;
use std::time::Duration;

use super::View;
use crate::Must;
use crate::wait::Watched;

/// Names that file.
pub(super) const VARIABLE: &str = "TESTKIT_SCREEN_FILE";

/// Creates `file`, and shows in `view` what is added to it.
pub(super) fn follow(file: &Path, view: Weak<Watched<View>>) {
    fs_err::write(file, "").must();
    let mut file = fs_err::File::open(file).must();
    thread::spawn(move || {
        while let Some(view) = view.upgrade() {
            let mut added = Vec::new();
            if file.read_to_end(&mut added).must() == 0 {
                thread::sleep(Duration::from_millis(10));
                continue;
            }
            // A console starts each new line at the left. Wine's would garble answers to queries.
            let lines: Vec<_> = added.split(|&byte| byte == b'\n').collect();
            view.change(|view| view.feed(&lines.join(&b"\r\n"[..])));
        }
    });
}
