//! The file through which launchers tell `switchctl watch` what has happened.
//!
//! Launchers only append to it, so a reader that stalls holds nobody up.

use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use fs_err::File;
use serde::Serialize;
use switch_machine::Notice;
use switch_registry::StateDir;

/// Past this size the file is deleted. Its readers have it open, and so miss nothing of it.
const LONGEST: u64 = 256 << 10;

#[derive(Serialize)]
struct Event<'a> {
    version: u32,
    #[serde(flatten)]
    notice: &'a Notice,
    pid: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    alert: Option<&'a str>,
}

/// Adds a notice of this process's, as one line of JSON. If the user should hear of it, `alert`
/// is what to tell them.
pub fn append(state: &StateDir, notice: &Notice, alert: Option<&str>) -> io::Result<()> {
    let line =
        serde_json::to_string(&Event { version: 1, notice, pid: std::process::id(), alert })?
            + "\n";
    let mut file = open(state)?;
    file.write_all(line.as_bytes())?;
    if file.metadata()?.len() > LONGEST { fs_err::remove_file(state.events()) } else { Ok(()) }
}

fn open(state: &StateDir) -> io::Result<File> {
    let mut options = fs_err::OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(state.events())
}

/// Reads the events that are added from now on.
#[derive(Debug)]
pub struct Follower {
    state: StateDir,
    file: BufReader<File>,
    /// A line whose end has not been written yet.
    unfinished: String,
}

impl Follower {
    /// Starts at the end of the file.
    pub fn new(state: &StateDir) -> io::Result<Self> {
        let mut file = BufReader::new(open(state)?);
        file.seek(SeekFrom::End(0))?;
        Ok(Self { state: state.clone(), file, unfinished: String::new() })
    }

    /// The lines that are new since the last call, without their line ends.
    pub fn news(&mut self) -> io::Result<Vec<String>> {
        let current = open(&self.state)?;
        let handle = |file: &File| same_file::Handle::from_file(file.file().try_clone()?);
        let is_replaced = handle(&current)? != handle(self.file.get_ref())?;
        let mut lines = self.read_on()?;
        if is_replaced {
            (self.file, self.unfinished) = (BufReader::new(current), String::new());
            lines.extend(self.read_on()?);
        }
        Ok(lines)
    }

    fn read_on(&mut self) -> io::Result<Vec<String>> {
        let mut lines = Vec::new();
        while self.file.read_line(&mut self.unfinished)? > 0 && self.unfinished.ends_with('\n') {
            lines.push(std::mem::take(&mut self.unfinished).trim_end().to_owned());
        }
        Ok(lines)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use switch_types::{Env, vars};

    use super::*;

    #[test]
    fn a_follower_misses_nothing_when_the_file_is_replaced() {
        let home = tempfile::tempdir().unwrap();
        let state = StateDir::locate(&Env::default().with(vars::HOME, home.path())).unwrap();
        fs_err::create_dir(state.root()).unwrap();
        append(&state, &Notice::Killed, None).unwrap();
        let mut follower = Follower::new(&state).unwrap();
        let long = Notice::Paused { until: None, reason: "x".repeat(LONGEST as usize) };
        for notice in [long, Notice::Question] {
            append(&state, &notice, None).unwrap();
        }
        let news = follower.news().unwrap();
        assert_eq!(news.len(), 2);
        assert!(news[1].starts_with(r#"{"version":1,"event":"question","pid":"#), "{}", news[1]);
        assert!(fs_err::metadata(state.events()).unwrap().len() < 100);
    }
}
