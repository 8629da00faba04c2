//! The tables of requests, one for each week.
//!
//! A request may be there several times: a reply is many lines, a fork copies them, and a kill has
//! them read again. All have nearly the same time, so a week at a time is enough to count it once.

use std::collections::hash_map::Entry;
use std::io;
use std::ops::Range;

use camino::Utf8Path;
use foldhash::HashMap;

use super::records::Request;
use super::table;

pub(super) const DIR: &str = "requests";

const WEEK: i64 = 7 * 86_400_000;

/// How far apart the lines of one reply can be.
const SPREAD: i64 = 6 * 3_600_000;

/// A larger week is read several times, for a part of its keys each time. This many take 15 MB.
const MOST_AT_ONCE: u64 = 110_000;

/// The number of whole weeks from 1970 to this time.
pub(crate) fn week_of(at: i64) -> i64 {
    at.div_euclid(WEEK)
}

pub(crate) fn table_of(week: i64) -> String {
    format!("{DIR}/{week}")
}

pub(super) fn each(
    dir: &Utf8Path,
    times: Range<i64>,
    mut visit: impl FnMut(&Request),
) -> io::Result<()> {
    let near = times.start.saturating_sub(SPREAD)..times.end.saturating_add(SPREAD);
    let (mut weeks, mut largest) = (Vec::new(), 0);
    for entry in switch_files::if_present(fs_err::read_dir(dir))?.into_iter().flatten() {
        let entry = entry?;
        if let Some(week) = entry.file_name().to_str().and_then(|name| name.parse().ok())
            && (week_of(near.start)..=week_of(near.end)).contains(&week)
        {
            weeks.push(week);
            largest = largest.max(entry.metadata()?.len() / table::size::<Request>() as u64);
        }
    }
    weeks.sort_unstable();
    let parts = largest.div_ceil(MOST_AT_ONCE);
    let mut requests = Vec::<Request>::new();
    let mut indices = HashMap::<u64, u32>::default();
    indices.reserve(largest.min(MOST_AT_ONCE) as usize);
    for part in 0..parts {
        for &week in &weeks {
            indices.clear();
            indices.extend(requests.iter().map(|it| it.key).zip(0..));
            table::read(&dir.join(week.to_string()), |request: Request| {
                if ((request.key >> 32) * parts) >> 32 != part || !near.contains(&request.at) {
                    return;
                }
                match indices.entry(request.key) {
                    Entry::Occupied(index) => requests[*index.get() as usize].absorb(&request),
                    Entry::Vacant(index) => {
                        index.insert(requests.len() as u32);
                        requests.push(request);
                    }
                }
            })?;
            // A reply at the very end of the week may go on in the next.
            let settled =
                if weeks.last() == Some(&week) { i64::MAX } else { (week + 1) * WEEK - SPREAD };
            requests.retain(|request| {
                if request.at < settled && times.contains(&request.at) {
                    visit(request);
                }
                request.at >= settled
            });
        }
    }
    Ok(())
}
