//! A stand-in for the next release: the same programs, with other bytes and a later date.

use std::env::consts::EXE_SUFFIX;
use std::io::Write;
use std::path::Path;

use camino::Utf8PathBuf;
use switch_testkit::Home;

const PROGRAMS: [&str; 4] = ["switchctl", "launch", "cc-guard", "cc-statusline"];
const MARK: &[u8] = b"the next release";

/// Puts the four programs in a dir of their own, and returns its `switchctl`.
pub(crate) fn install_newer(home: &Home) -> Utf8PathBuf {
    let built = Path::new(env!("CARGO_BIN_EXE_switchctl"));
    let dir = home.mkdir(home.root().join("newer"));
    for name in PROGRAMS.map(|name| format!("{name}{EXE_SUFFIX}")) {
        let (from, to) = (built.with_file_name(&name), dir.join(&name));
        if cfg!(unix) {
            // A file that this process had open for writing may be too busy to run.
            let script = r#"cp "$0" "$1" && cat >> "$1""#;
            home.command("sh").args(["-c", script]).arg(from).arg(to).stdin(MARK).run().ok();
        } else {
            fs_err::copy(from, &to).unwrap();
            fs_err::OpenOptions::new().append(true).open(to).unwrap().write_all(MARK).unwrap();
        }
    }
    dir.join(format!("switchctl{EXE_SUFFIX}"))
}

/// Asserts that setup's copies are those of [`install_newer`].
pub(crate) fn assert_installed(home: &Home) {
    for name in PROGRAMS {
        let copy = home.join(format!(".claude-switch/libexec/{name}{EXE_SUFFIX}"));
        assert!(fs_err::read(copy).unwrap().ends_with(MARK), "{name} is the old one");
    }
}
