//! The figures, and the two clocks that they are taken by.

use std::fmt;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use crate::Result;
use crate::measure::median;

/// Where a command is typed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Door {
    Shell,
    Slash,
}

#[derive(Default)]
struct Cell {
    times: Vec<Duration>,
    remark: Option<String>,
}

pub(super) struct Table {
    by_cpu: bool,
    is_large: bool,
    /// In a shell at each size, and then as `/switch` at each.
    rows: Vec<(String, [Cell; 4])>,
}

impl Table {
    pub(super) fn new(by_cpu: bool) -> Self {
        Self { by_cpu, is_large: false, rows: Vec::new() }
    }

    pub(super) fn begin_size(&mut self, times: usize) {
        self.is_large = times > 1;
    }

    /// How many times the usual size is being measured.
    pub(super) fn times(&self) -> usize {
        if self.is_large { 10 } else { 1 }
    }

    /// How often each thing is timed.
    pub(super) fn rounds(&self) -> usize {
        if self.is_large { 3 } else { 5 }
    }

    fn cell(&mut self, what: &str, door: Door) -> &mut Cell {
        let known = self.rows.iter().position(|(name, _)| name == what);
        let row = known.unwrap_or_else(|| {
            self.rows.push((what.to_owned(), Default::default()));
            self.rows.len() - 1
        });
        &mut self.rows[row].1[2 * usize::from(door == Door::Slash) + usize::from(self.is_large)]
    }

    pub(super) fn add(&mut self, what: &str, door: Door, took: Duration) {
        self.cell(what, door).times.push(took);
    }

    /// Adds a figure that is no time.
    pub(super) fn remark(&mut self, what: &str, text: String) {
        self.cell(what, Door::Shell).remark = Some(text);
    }

    /// Runs `command` and adds its time. One that fails is an error.
    pub(super) fn time(&mut self, what: &str, mut command: Command) -> Result<String> {
        command.stdin(Stdio::null());
        let (began, cpu_before) = (Instant::now(), childrens_cpu());
        let Output { status, stdout, stderr } = command.output()?;
        let took = if self.by_cpu { childrens_cpu() - cpu_before } else { began.elapsed() };
        let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
        if !status.success() {
            return Err(format!("{what} failed: {printed}").into());
        }
        self.add(what, Door::Shell, took);
        Ok(printed)
    }
}

/// The CPU time of the children that have been waited for, and of theirs.
#[expect(unsafe_code)]
fn childrens_cpu() -> Duration {
    // SAFETY: all zeroes is a valid `rusage`, which the call only fills in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = (!self.times.is_empty()).then(|| match median(self.times.clone()) {
            ms @ ..10.0 => format!("{ms:.1} ms"),
            ms @ ..1000.0 => format!("{ms:.0} ms"),
            ms => format!("{:.1} s", ms / 1000.0),
        });
        f.write_str(&Vec::from_iter(time.into_iter().chain(self.remark.clone())).join(", "))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("| What | Usual | Ten times | `/switch`, usual | `/switch`, ten times |\n")?;
        f.write_str("|---|---|---|---|---|")?;
        for (what, cells) in &self.rows {
            write!(f, "\n| {what} |")?;
            cells.iter().try_for_each(|cell| write!(f, " {cell} |"))?;
        }
        Ok(())
    }
}
