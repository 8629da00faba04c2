//! Each step that an account's figures have taken, from which the size of its limits is learnt.

use std::io;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_registry::{AccountId, Percent, StateDir};

use crate::track::is_same_reset;
use crate::{Usage, Window};

/// Past this size, some weeks of hard use, the file takes the place of the one before it.
const LONGEST: u64 = 256 << 10;

pub(crate) const FILES: [&str; 2] = ["marks.old", "marks"];

/// An account's figures, as one of them reached another whole percent or another window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// When they were heard.
    pub at: Timestamp,
    /// The five-hour limit.
    pub five_hour: Option<Window>,
    /// The weekly limit.
    pub week: Option<Window>,
}

/// Milliseconds since 1970, and each limit's percentage with its reset in seconds.
#[derive(Serialize, Deserialize)]
struct Line(i64, [Option<(f64, Option<i64>)>; 2]);

impl Mark {
    /// The marks of an account, oldest first.
    pub fn load(state: &StateDir, account: &AccountId) -> io::Result<Vec<Self>> {
        let mut marks = Vec::new();
        for kind in FILES {
            let text = switch_files::read_optional(&state.usage_file(account, kind))?;
            let lines = text.as_deref().unwrap_or_default().split(|&byte| byte == b'\n');
            marks.extend(lines.filter_map(Self::parse));
        }
        marks.sort_by_key(|mark| mark.at);
        Ok(marks)
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let Line(at, windows) = serde_json::from_slice(line).ok()?;
        let [five_hour, week] = windows.map(|window| {
            let (percent, reset) = window?;
            let resets_at = reset.and_then(|it| Timestamp::from_second(it).ok());
            Some(Window::new(Percent::new(percent)?, resets_at))
        });
        Some(Self { at: Timestamp::from_millisecond(at).ok()?, five_hour, week })
    }
}

impl Window {
    /// Whether `later` is this window still, and not one that has followed it.
    pub fn goes_on_as(self, later: Self) -> bool {
        match (self.resets_at, later.resets_at) {
            (Some(one), Some(other)) => is_same_reset(one, other),
            (Some(_), None) => false,
            (None, _) => true,
        }
    }
}

/// Adds a mark if the figures have taken a step from `before` to `after`.
pub(crate) fn note(
    state: &StateDir,
    account: &AccountId,
    before: &Usage,
    after: &Usage,
) -> io::Result<()> {
    let Some(at) = after.seen_at() else { return Ok(()) };
    let windows = |usage: &Usage| [usage.five_hour(at), usage.seven_day(at)];
    let steps = |usage| {
        let step = |it: Window| (it.percent.get() as u8, it.resets_at.is_some());
        windows(usage).map(|window| window.map(step))
    };
    if steps(before) == steps(after) {
        return Ok(());
    }
    let plain = |it: Window| (it.percent.get(), it.resets_at.map(Timestamp::as_second));
    let line = Line(at.as_millisecond(), windows(after).map(|window| window.map(plain)));
    let [older, path] = FILES.map(|kind| state.usage_file(account, kind));
    let file = switch_files::append_lines(&path, &(serde_json::to_string(&line)? + "\n"))?;
    if file.metadata()?.len() > LONGEST { fs_err::rename(path, older) } else { Ok(()) }
}
