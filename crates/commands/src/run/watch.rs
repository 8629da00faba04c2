//! `watch --json`: a snapshot, and then a line for each change.
//!
//! It only reads files that others write anyway, so a reader that stalls holds nobody up.

mod alarm;
mod bar;
mod snapshot;

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;
use switch_accounts::poll;
use switch_protocol::events::Follower;

use self::alarm::Alarm;
use self::snapshot::Snapshot;
use crate::context::Context;
use crate::error::{Error, Result};

/// No file changes when a launcher is killed or suspended, or when the reader goes away.
const GLANCE: Duration = Duration::from_secs(1);

/// Nor does one when a limit resets or a login runs out.
const LONGEST_REST: Duration = Duration::from_secs(30);

/// How often `--poll` checks whether a poll is due. The schedule is shared, and is far slower.
const POLL_CHECK: Duration = Duration::from_secs(60);

pub(super) fn run(context: &Context<'_>, with_bar: bool, polls: bool) -> Result {
    let Context { state, console, .. } = context;
    if !state.root().is_dir() {
        let hint = format!("run {}", context.spell("setup"));
        return Err(Error::new("there are no accounts to watch yet", hint));
    }
    let (mut notices, mut alarm) = (Follower::new(state)?, Alarm::new());
    let mut shown = Snapshot::take(context, &state.registry()?, with_bar);
    shown.events().for_each(|event| console.json_line(&event));
    if polls {
        let (state, env) = (state.clone(), context.env.clone());
        std::thread::spawn(move || {
            loop {
                poll::keep_fresh(&state, &env, Timestamp::now());
                std::thread::sleep(POLL_CHECK);
            }
        });
    }

    let mut looked_at = Instant::now();
    while !console.is_closed() {
        // What changed in a folder before it was watched has rung no alarm.
        let has_rung = alarm.watch(shown.folders()) || alarm.wait(GLANCE);
        if !(has_rung || shown.has_launchers() || looked_at.elapsed() >= LONGEST_REST) {
            continue;
        }
        looked_at = Instant::now();
        let now = Snapshot::take(context, &state.readable_registry(), with_bar);
        // A launcher's notices come after the news of its start, and before that of its end.
        let news = notices.news()?;
        now.changes_since(&shown).iter().for_each(|event| console.json_line(event));
        for line in news.iter().filter(|line| serde_json::from_str::<Value>(line).is_ok()) {
            console.print_raw(line);
        }
        now.endings_since(&shown).iter().for_each(|event| console.json_line(event));
        shown = now;
    }
    Ok(())
}
