//! `log`.

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use serde::Serialize;
use switch_types::text::printable;

use crate::context::Context;
use crate::error::Result;
use crate::grammar::Log;

/// As much as is worth showing inside Claude.
const TAIL: usize = 30;

/// A line of the log. A damaged one has only its text.
#[derive(Serialize)]
struct Event {
    time: Option<Timestamp>,
    pid: Option<u32>,
    text: String,
}

pub(super) fn run(context: &Context<'_>, options: &Log) -> Result {
    let (path, console, now) = (context.state.log_path(), context.console, ZonedDateTime::now());
    let since = options.since.map(|it| it.start(&now));
    let read =
        |path| Ok::<_, std::io::Error>(switch_files::read_optional(path)?.unwrap_or_default());
    let (older, mut seen) = (path.with_extension("old"), read(&path)?);
    let mut all = events(&[read(&older)?, seen.clone()].concat());
    all.retain(|event| event.time >= since);
    if context.is_in_claude() {
        all.drain(..all.len().saturating_sub(TAIL));
    }
    if options.json && !options.follow {
        console.json(&serde_json::json!({"version": 1, "events": all}));
        return Ok(());
    }
    if all.is_empty() && !options.follow {
        console.say(if since.is_some() {
            "Nothing was logged in that time."
        } else {
            "The log is empty."
        });
    }
    show(context, &all, options.json, &now);
    while options.follow && !console.is_closed() {
        std::thread::sleep(Duration::from_millis(250));
        if path.metadata().map_or(0, |file| file.len()) == seen.len() as u64 {
            continue;
        }
        let whole = read(&path)?;
        let new = match whole.strip_prefix(seen.as_slice()) {
            Some(new) => new.to_vec(),
            // The log has moved to `log.old`.
            None => [read(&older)?.get(seen.len()..).unwrap_or_default(), &whole].concat(),
        };
        show(context, &events(&new), options.json, &now);
        seen = whole;
    }
    Ok(())
}

fn parse(line: &str) -> Option<Event> {
    let (time, rest) = line.split_once(" [")?;
    let (pid, text) = rest.split_once("] ")?;
    Some(Event {
        time: Some(time.parse().ok()?),
        pid: Some(pid.parse().ok()?),
        text: text.to_owned(),
    })
}

/// The events in `lines`, each once.
fn events(lines: &[u8]) -> Vec<Event> {
    let mut events = Vec::<Event>::new();
    for line in String::from_utf8_lossy(lines).lines() {
        let event =
            parse(line).unwrap_or_else(|| Event { time: None, pid: None, text: line.to_owned() });
        let mut recent = events.iter().enumerate().rev().take_while(|(_, it)| is_near(it, &event));
        let last = recent.find(|(_, it)| it.pid == event.pid);
        match last.and_then(|(index, it)| Some((index, as_one(&it.text, &event.text)?))) {
            Some((index, text)) => {
                events.remove(index);
                events.push(Event { text, ..event });
            }
            None => events.push(event),
        }
    }
    events
}

fn is_near(earlier: &Event, later: &Event) -> bool {
    earlier
        .time
        .zip(later.time)
        .is_some_and(|(earlier, later)| later.duration_since(earlier).as_secs() <= 30)
}

/// The one line for two of a launcher that tell of the same event. A pause and a move are each
/// logged after the decision for them, which adds only why the other accounts were passed over.
fn as_one(first: &str, second: &str) -> Option<String> {
    let ((from, decision), (to, event)) = (first.split_once(": auto: ")?, second.split_once(": ")?);
    let (reason, passed_over) =
        decision.split_at(decision.find("; not ").unwrap_or(decision.len()));
    let is_its_move = reason.starts_with(&format!("move to {to} "))
        && event.starts_with(&format!("{from} -> {to}: "));
    (is_its_move || event.strip_prefix("paused: ") == Some(reason))
        .then(|| format!("{second}{passed_over}"))
}

fn show(context: &Context<'_>, events: &[Event], json: bool, now: &ZonedDateTime) {
    for Event { time, pid, text } in events {
        if json {
            context.console.json_line(
                &serde_json::json!({"version": 1, "time": time, "pid": pid, "text": text}),
            );
            continue;
        }
        let head = time.zip(*pid).map(|(time, pid)| {
            format!(
                "{} [{pid}] ",
                time.to_zoned_datetime(now.time_zone().clone()).strftime("%F %T")
            )
        });
        context.console.print(format_args!("{}{}", head.unwrap_or_default(), printable(text)));
    }
}
