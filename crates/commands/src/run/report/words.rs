//! A report's figures as people read them.

use std::ops::Range;

use jiff::{Timestamp, ZonedDateTime};
use switch_report::{Conversation, Figures, Sender};
use switch_types::text::{count, printable, span};

/// What stands for a key that is not known.
pub(super) const UNKNOWN: &str = "(unknown)";

pub(super) fn account(sender: &Sender) -> String {
    format!("{}{}", sender.name, if sender.is_removed { " (removed)" } else { "" })
}

/// Its title, or else its id.
pub(super) fn conversation(conversation: &Conversation) -> String {
    printable(conversation.title.as_ref().unwrap_or(&conversation.id)).into_owned()
}

/// `1,234,567`.
pub(super) fn number(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", self::number(number / 1000), number % 1000),
    }
}

/// `950`, `12k`, `3.4M`.
pub(super) fn tokens(tokens: u64) -> String {
    let units = [(1e9, 'B'), (1e6, 'M'), (1e3, 'k')];
    let Some((size, unit)) = units.into_iter().find(|(size, _)| tokens as f64 >= size * 0.9995)
    else {
        return tokens.to_string();
    };
    let count = tokens as f64 / size;
    format!("{count:.0$}{unit}", usize::from(count < 9.95))
}

pub(super) fn dollars(dollars: f64) -> String {
    let cents = (dollars * 100.0).round() as u64;
    format!("${}.{:02}", number(cents / 100), cents % 100)
}

/// The dollars, with a `+` if some requests have no price, or `?` if none has.
pub(super) fn cost(figures: &Figures) -> String {
    let more = if figures.unpriced_requests > 0 { "+" } else { "" };
    figures.cost_usd.map_or("?".to_owned(), |it| dollars(it) + more)
}

pub(super) fn percent(percent: f64) -> String {
    format!("{percent:.0$}%", usize::from(percent < 9.95))
}

/// `31% of max's week, 4.0% of pro's`, for the accounts whose limits have been learnt.
pub(super) fn weeks(figures: &Figures, senders: &[Sender]) -> String {
    let share =
        |(id, share): &(_, Option<f64>)| Some((senders.iter().find(|it| it.id == *id)?, (*share)?));
    let mut shares: Vec<_> = figures.weeks.iter().filter_map(share).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let words = shares.iter().enumerate().map(|(index, (sender, share))| {
        format!("{} of {}'s{}", percent(*share), sender.name, if index == 0 { " week" } else { "" })
    });
    words.collect::<Vec<_>>().join(", ")
}

pub(super) fn period(times: &Range<Timestamp>, now: &ZonedDateTime) -> String {
    let local = |at: Timestamp| {
        let at = at.to_zoned_datetime(now.time_zone().clone());
        at.strftime(if at.time() == jiff::civil::Time::MIN { "%F" } else { "%F %R" }).to_string()
    };
    // A period that ends at midnight is named for the day before.
    let end = || match times.end.to_zoned_datetime(now.time_zone().clone()) {
        end if end.time() == jiff::civil::Time::MIN => {
            end.date().yesterday().unwrap_or_default().to_string()
        }
        _ => local(times.end),
    };
    let ago = now.timestamp().duration_since(times.start);
    let is_round = ago.is_positive() && ago.as_nanos() % 60_000_000_000 == 0;
    match (times.start == Timestamp::UNIX_EPOCH, times.end == Timestamp::MAX) {
        (true, true) => "All time".to_owned(),
        (true, false) => format!("Up to {}", end()),
        (false, false) => format!("{} to {}", local(times.start), end()),
        _ if is_round && ago.as_mins() % 1440 == 0 => {
            format!("Last {}", count(ago.as_hours() as usize / 24, "day"))
        }
        _ if is_round => format!("Last {}", span(ago.unsigned_abs(), 3)),
        _ => format!("Since {}", local(times.start)),
    }
}

/// What the dollars are, and what they lack.
pub(super) fn footnote(total: &Figures) -> String {
    let note = "Dollars are API prices, not a bill.";
    match total.unpriced_requests {
        0 => note.to_owned(),
        some => format!("{note} Claude has yet to price {}.", count(some as usize, "request")),
    }
}

#[test]
fn figures_are_short_and_never_round_up_to_four_digits() {
    assert_eq!(
        [950, 1000, 12_345, 999_999, 3_440_000].map(tokens),
        ["950", "1.0k", "12k", "1.0M", "3.4M"]
    );
    assert_eq!([0.004, 1234.567].map(dollars), ["$0.00", "$1,234.57"]);
}
