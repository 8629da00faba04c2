//! `report`: where the tokens went.

mod rows;
mod summary;
mod words;

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use switch_panel::{Ink, Page, Piece};
use switch_registry::AccountId;
use switch_report::{Key, Ledger, Progress, Query};
use switch_types::text::printable;

use crate::console::{BOLD, DIM, styled};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::{Report, ReportKey};

/// How far back a report goes unless it is told.
const USUAL_LENGTH: SignedDuration = SignedDuration::from_hours(7 * 24);

/// A shorter update is over before a bar could be read.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

pub(super) fn run(context: &Context<'_>, options: &Report) -> Result {
    let ledger = Ledger::open(&context.state)?;
    let now = ZonedDateTime::now();
    let mut query = query(context, &ledger, options, &now)?;
    update(context, &ledger)?;
    if options.by.is_empty() && !options.json && !options.csv {
        let width = context.console.width().unwrap_or(80);
        for line in summary::lines(context, &ledger, query, &now, width)? {
            context.console.print(line.iter().map(painted).collect::<String>());
        }
        return Ok(());
    }
    let mut keys = Vec::new();
    for key in options.by.iter().chain(options.by.is_empty().then_some(&ReportKey::Account)) {
        if !keys.contains(key) {
            keys.push(*key);
        }
    }
    query.tables.push(keys.iter().map(|key| key.in_ledger()).collect());
    let report = ledger.report(&query)?;
    let table = rows::Table { context, keys: &keys, report: &report, senders: &ledger.senders()? };
    match options {
        Report { json: true, .. } => table.print_json(&query),
        Report { csv: true, .. } => table.print_csv(),
        _ => table.print_text(&words::period(&query.times, &now), &context.state.registry()?),
    }
    Ok(())
}

/// The panel's second page, which is the report with no option.
pub(super) fn page(context: &Context<'_>, width: usize) -> Result<Page> {
    let (ledger, now) = (Ledger::open(&context.state)?, ZonedDateTime::now());
    let query = query(context, &ledger, &Report::default(), &now)?;
    let unreadable = ledger.update(|_| {})?;
    let mut lines = summary::lines(context, &ledger, query, &now, width)?;
    lines.extend(
        unreadable.first().map(|error| vec![Piece::new(Ink::Plain, format!("Left out: {error}"))]),
    );
    Ok(lines)
}

/// `tally`, which a launcher runs so that no transcript is deleted uncounted.
pub(super) fn tally(context: &Context<'_>) -> Result {
    update(context, &Ledger::open(&context.state)?)
}

fn query(
    context: &Context<'_>,
    ledger: &Ledger,
    options: &Report,
    now: &ZonedDateTime,
) -> Result<Query> {
    // With no end, a line whose clock ran ahead counts too.
    let until = options.until.map_or(Timestamp::MAX, |it| it.end(now));
    let usual = until.min(now.timestamp()).checked_sub(USUAL_LENGTH).unwrap_or_default();
    let since = options.since.map_or(usual, |it| it.start(now));
    if since >= until {
        return Err(Error::usage(
            "`--until` is not after `--since`",
            "swap them, or leave one out",
        ));
    }
    let mut query = Query::new(since..until);
    query.zone = now.time_zone().clone();
    query.accounts = context.visible_accounts()?;
    if let Some(name) = &options.name {
        let mut named = named(context, ledger, name)?;
        named.retain(|id| query.accounts.as_ref().is_none_or(|visible| visible.contains(id)));
        query.accounts = Some(named);
    }
    Ok(query)
}

/// The account that has this name, or else those that had it.
fn named(context: &Context<'_>, ledger: &Ledger, name: &str) -> Result<Vec<AccountId>> {
    let unknown = match context.state.registry()?.named(name) {
        Ok(account) => return Ok(vec![account.id.clone()]),
        Err(unknown) => unknown,
    };
    let removed =
        ledger.senders()?.into_iter().filter(|it| it.name.as_str().eq_ignore_ascii_case(name));
    let removed: Vec<_> = removed.map(|it| it.id).collect();
    if removed.is_empty() { Err(unknown.into()) } else { Ok(removed) }
}

fn update(context: &Context<'_>, ledger: &Ledger) -> Result {
    let began = Instant::now();
    let unreadable = ledger.update(|progress| {
        if began.elapsed() > PROGRESS_DELAY {
            context.console.progress(progress_bar(progress));
        }
    });
    if began.elapsed() > PROGRESS_DELAY {
        context.console.progress("");
    }
    warn_of(context, &unreadable?);
    Ok(())
}

/// Names the first few transcripts that could not be read.
pub(super) fn warn_of(context: &Context<'_>, unreadable: &[std::io::Error]) {
    const NAMED: usize = 3;
    for error in unreadable.iter().take(NAMED) {
        context.console.warn(format_args!("left out: {}", printable(&error.to_string())));
    }
    if unreadable.len() > NAMED {
        context.console.warn(format_args!("and {} more", unreadable.len() - NAMED));
    }
}

fn progress_bar(Progress { done, total, .. }: Progress) -> String {
    const CELLS: u64 = 20;
    let full = (done * CELLS / total.max(1)) as usize;
    let bar = "█".repeat(full) + &"░".repeat(CELLS as usize - full);
    format!("Reading transcripts {bar} {} of {} MB", done / 1_000_000, total.div_ceil(1_000_000))
}

fn painted(Piece { ink, text }: &Piece) -> String {
    match ink {
        Ink::Plain => text.clone(),
        Ink::Bold => styled(BOLD, text),
        Ink::Dim => styled(DIM, text),
        Ink::Account(colour) => colour.paint(text),
    }
}

impl ReportKey {
    fn in_ledger(self) -> Key {
        match self {
            Self::Account => Key::Account,
            Self::Pool => Key::Pool,
            Self::Project => Key::Project,
            Self::Conversation => Key::Conversation,
            Self::Model => Key::Model,
            Self::Day => Key::Day,
        }
    }
}
