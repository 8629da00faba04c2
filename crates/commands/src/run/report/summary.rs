//! The report with no keys: one screen, which the panel shows too.

use jiff::{Timestamp, ZonedDateTime};
use switch_panel::{Ink, Piece, clip, clip_start};
use switch_registry::Registry;
use switch_report::{Figures, Key, Ledger, Managers, Query, Report, Row, Sender};
use switch_types::text::{count, span};

use super::words;
use crate::context::Context;
use crate::error::Result;
use crate::table::width;

type Line = Vec<Piece>;

/// Seven days touch eight dates.
const MOST_BARS: i64 = 8;

/// The lines that the panel has for it on a screen of 24.
const TALLEST: usize = 20;

/// Past this, a row's two ends are too far apart to read as one.
const WIDEST: usize = 100;

/// Each account's part of a bar has its own pattern, so that nothing is told by colour alone.
const PATTERNS: [&str; 6] = ["█", "▓", "▒", "▚", "▄", "▀"];
const UNKNOWN_PATTERN: &str = "░";

const HOUR: i64 = 3600;

pub(super) fn lines(
    context: &Context<'_>,
    ledger: &Ledger,
    query: Query,
    now: &ZonedDateTime,
    width: usize,
) -> Result<Vec<Line>> {
    let (since, until) = (
        query.times.start,
        (query.times.end - jiff::SignedDuration::from_millis(1)).min(now.timestamp()),
    );
    let is_by_hour = until.duration_since(since).as_secs() <= 36 * HOUR;
    let period = words::period(&query.times, now);
    let query = query.by(&[if is_by_hour { Key::Hour } else { Key::Day }, Key::Account]);
    let report =
        ledger.report(&query.by(&[Key::Account]).by(&[Key::Project]).by(&[Key::Conversation]))?;
    let Report { total, managers, .. } = &report;
    let summary = Summary {
        context,
        report: &report,
        senders: &ledger.senders()?,
        registry: &context.state.registry()?,
        width: width.clamp(40, WIDEST),
    };

    let mut lines = vec![vec![Piece::new(Ink::Bold, period)]];
    if report.tables[1].is_empty() {
        lines[0].push(Piece::new(Ink::Plain, ": no requests"));
    } else {
        let requests = format!(
            "{} request{}",
            words::number(total.requests),
            if total.requests == 1 { "" } else { "s" }
        );
        let cost = total.cost_usd.map(|_| words::cost(total) + ", ").unwrap_or_default();
        lines[0].push(Piece::new(
            Ink::Plain,
            format!(": {cost}{requests}, {} tokens", words::tokens(total.tokens())),
        ));
        lines.extend(summary.chart(
            since.to_zoned_datetime(now.time_zone().clone()),
            until,
            is_by_hour,
        ));
        lines.push(Vec::new());
        lines.extend(summary.largest());
    }
    let did = managers_did(managers, summary.width);
    if lines.len() + did.len() + 2 <= TALLEST {
        lines.push(Vec::new());
    }
    lines.extend(did.into_iter().map(|it| vec![Piece::new(Ink::Plain, it)]));
    lines.push(vec![Piece::new(Ink::Dim, words::footnote(total))]);
    Ok(lines)
}

struct Summary<'a> {
    context: &'a Context<'a>,
    /// Its tables are by time and account, by account, by project and by conversation.
    report: &'a Report,
    senders: &'a [Sender],
    registry: &'a Registry,
    width: usize,
}

impl Summary<'_> {
    /// Dollars, unless they would leave much of the work out.
    fn is_in_dollars(&self) -> bool {
        let total = &self.report.total;
        total.cost_usd > Some(0.0) && total.unpriced_requests * 10 <= total.requests
    }

    fn size(&self, figures: &Figures) -> f64 {
        if self.is_in_dollars() { figures.cost_usd.unwrap_or(0.0) } else { figures.tokens() as f64 }
    }

    fn in_words(&self, size: f64) -> String {
        if self.is_in_dollars() { words::dollars(size) } else { words::tokens(size as u64) }
    }

    /// The place of an account in a bar, and the ink and pattern of its part.
    fn look(&self, account: Option<&Sender>) -> (usize, Ink, &'static str) {
        let Some(index) = self.senders.iter().position(|it| Some(it) == account) else {
            return (usize::MAX, Ink::Dim, UNKNOWN_PATTERN);
        };
        let ink = self
            .registry
            .get(&self.senders[index].id)
            .map_or(Ink::Plain, |it| Ink::Account(it.colour));
        (index, ink, PATTERNS[index % PATTERNS.len()])
    }

    /// A bar for each day or hour, or for several where they are too many.
    fn chart(&self, since: ZonedDateTime, until: Timestamp, is_by_hour: bool) -> Vec<Line> {
        let rows = &self.report.tables[0];
        // Counted by the clock on the wall, on which every day is as long as the next.
        let unit = if is_by_hour { HOUR } else { 24 * HOUR };
        let origin = jiff::civil::DateTime::from(since.date());
        let slot = |at: &ZonedDateTime| at.datetime().duration_since(origin).as_secs() / unit;
        let used = || rows.iter().filter_map(|row| row.start.as_ref().map(slot));
        let last = slot(&until.to_zoned_datetime(since.time_zone().clone()))
            .max(used().max().unwrap_or(0));
        let usual_first = if is_by_hour { slot(&since) } else { (slot(&since) + 1).max(last - 6) };
        let first = used().fold(usual_first, i64::min);
        let each = (last - first) / MOST_BARS + 1;

        let mut bars = Vec::new();
        for start in (first..=last).step_by(each as usize) {
            let is_in = |row: &&Row| {
                row.start.as_ref().is_some_and(|it| (start..start + each).contains(&slot(it)))
            };
            let mut parts: Vec<_> = rows
                .iter()
                .filter(is_in)
                .map(|row| (self.look(row.account.as_ref()), self.size(&row.figures)))
                .collect();
            parts.sort_by_key(|((index, ..), _)| *index);
            let format = match each {
                _ if is_by_hour => "%a %R",
                1 => "%a %e",
                _ => "from %F",
            };
            let label = origin
                .saturating_add(jiff::SignedDuration::from_secs(start * unit))
                .strftime(format)
                .to_string();
            bars.push((label, parts.iter().map(|it| it.1).sum::<f64>() + 0.0, parts));
        }
        let longest = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
        let digits = self.in_words(longest).len().max(4);
        let room = self.width.saturating_sub(bars[0].0.len() + digits + 5);
        let draw = |(label, size, parts): (String, f64, Vec<_>)| {
            let mut line = vec![
                Piece::new(Ink::Dim, label),
                Piece::new(Ink::Plain, format!("  {:>digits$}", self.in_words(size))),
            ];
            let (mut sum, mut drawn) = (0.0, 0);
            for ((_, ink, pattern), size) in parts {
                sum += size;
                let cells = (sum / longest * room as f64).ceil() as usize;
                if cells > drawn {
                    let gap = if drawn == 0 { " " } else { "" };
                    line.push(Piece::new(
                        ink,
                        gap.to_owned() + &str::repeat(pattern, cells - drawn),
                    ));
                    drawn = cells;
                }
            }
            line
        };
        bars.into_iter().map(draw).collect()
    }

    /// Every account, and the largest projects and conversations.
    fn largest(&self) -> Vec<Line> {
        const HEADING: usize = "Conversations ".len();
        let tables = &self.report.tables;
        let top = if tables[1].len() > 3 { 2 } else { 3 };
        let has_shares = self.report.total.weeks.iter().any(|(_, share)| share.is_some());
        let room = if has_shares { (self.width - HEADING) / 3 } else { self.width - HEADING - 12 };
        let mut entries = Vec::new();
        for row in &tables[1] {
            let (_, ink, pattern) = self.look(row.account.as_ref());
            let name = row.account.as_ref().map_or(words::UNKNOWN.to_owned(), words::account);
            entries.push((
                "Accounts",
                Piece::new(ink, clip(&format!("{pattern} {name}"), room)),
                &row.figures,
                self.own_week(row),
            ));
        }
        for (heading, table) in [("Projects", &tables[2]), ("Conversations", &tables[3])] {
            let mut rows: Vec<_> = table.iter().collect();
            rows.sort_by(|a, b| self.size(&b.figures).total_cmp(&self.size(&a.figures)));
            for row in rows.into_iter().take(top) {
                let project =
                    row.project.as_ref().map(|it| clip_start(&self.context.short_path(it), room));
                let name = project
                    .or(row.conversation.as_ref().map(|it| clip(&words::conversation(it), room)));
                let name = Piece::new(Ink::Plain, name.unwrap_or(words::UNKNOWN.to_owned()));
                entries.push((
                    heading,
                    name,
                    &row.figures,
                    words::weeks(&row.figures, self.senders),
                ));
            }
        }
        let size = |it: &Figures| {
            if self.is_in_dollars() { words::cost(it) } else { words::tokens(it.tokens()) }
        };
        let names = entries.iter().map(|it| width(&it.1.text)).max().unwrap_or(0);
        let digits = entries.iter().map(|it| size(it.2).len()).max().unwrap_or(0);
        let mut last_heading = "";
        let draw = |(heading, name, figures, note): (&'static str, Piece, &Figures, String)| {
            let is_first = std::mem::replace(&mut last_heading, heading) != heading;
            let heading =
                Piece::new(Ink::Bold, format!("{:HEADING$}", if is_first { heading } else { "" }));
            let note = clip(&note, self.width.saturating_sub(HEADING + names + digits + 4));
            let rest =
                format!("{:>1$}  {note}", size(figures), names - width(&name.text) + digits + 2);
            vec![heading, name, Piece::new(Ink::Plain, rest.trim_end())]
        };
        entries.into_iter().map(draw).collect()
    }

    fn own_week(&self, row: &Row) -> String {
        let own = row.figures.week_percent.map(|it| format!("{} of its week", words::percent(it)));
        let elsewhere =
            self.report.elsewhere.iter().find(|(it, _)| Some(it) == row.account.as_ref());
        let elsewhere = elsewhere.map(|(_, share)| format!("{} elsewhere", words::percent(*share)));
        own.into_iter().chain(elsewhere).collect::<Vec<_>>().join(", ")
    }
}

/// On one line if it fits.
fn managers_did(managers: &Managers, room: usize) -> Vec<String> {
    let Managers { moves, moves_by_hand, paused, handoffs, resent_tokens, resent_usd, .. } =
        *managers;
    let by_hand =
        if moves_by_hand > 0 { format!(" ({moves_by_hand} by hand)") } else { String::new() };
    let paused = if paused.is_zero() {
        "no pause".to_owned()
    } else {
        format!("paused {}", span(paused, 2))
    };
    let did = format!(
        "{}{by_hand}, {paused}, {}.",
        count(moves as usize, "move"),
        count(handoffs as usize, "handoff")
    );
    if resent_tokens == 0 {
        return vec![did];
    }
    let cost = resent_usd.map(|it| format!(", {}", words::dollars(it))).unwrap_or_default();
    let resent = format!("Sent again: {} tokens{cost}.", words::tokens(resent_tokens));
    if did.len() + resent.len() < room {
        vec![format!("{did} {resent}")]
    } else {
        vec![did, resent]
    }
}
