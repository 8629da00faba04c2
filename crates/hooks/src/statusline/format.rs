//! `statusline.format`: text with placeholders.

use anstyle::Style;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use switch_types::Percent;
use switch_types::text::{nearest, printable, printable_lines, span};
use switch_usage::Window;

use super::line::{DIM, Line, PLAIN, WARNING, heat, style_of};
use super::{Status, age};

/// Every placeholder but those of models.
const NAMES: [&str; 14] = [
    "account",
    "email",
    "plan",
    "fiveHour",
    "fiveHourReset",
    "fiveHourResetAt",
    "weekly",
    "weeklyReset",
    "weeklyResetAt",
    "dollars",
    "context",
    "best",
    "auto",
    "age",
];

/// What becomes of `$(robot)` in a format, which is how VS Code names an icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icons {
    /// It is text like any other.
    Text,
    /// It is left out, with the space after it.
    Dropped,
    /// It stays, and whatever else looks like one is escaped.
    Drawn,
}

impl Icons {
    /// `text`, such that no part of it is taken for an icon.
    pub fn escape(self, text: String) -> String {
        if self == Self::Drawn { text.replace("$(", r"\$(") } else { text }
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Piece<'a> {
    Text(&'a str),
    Placeholder(&'a str),
    Icon(&'a str),
}

/// Only letters between braces are a placeholder, so JSON and tmux's `#{a_b}` pass through.
fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let between = |open, is_inside: fn(char) -> bool, close| {
            let inside = rest.strip_prefix(open)?;
            let (name, after) = inside.split_at(inside.find(|c| !is_inside(c))?);
            Some((name, after.strip_prefix(close).filter(|_| !name.is_empty())?))
        };
        let piece;
        (piece, rest) = if let Some((name, after)) = between("{", |c| c.is_ascii_alphabetic(), '}')
        {
            (Piece::Placeholder(name), after)
        } else if let Some((name, after)) = between("$(", is_in_icon, ')') {
            (Piece::Icon(name), after)
        } else {
            let first = rest.chars().next()?.len_utf8();
            let end = rest[first..].find(['{', '$']).map_or(rest.len(), |at| first + at);
            (Piece::Text(&rest[..end]), &rest[end..])
        };
        Some(piece)
    })
}

/// As in `sync~spin` and `arrow-up`.
fn is_in_icon(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '~')
}

/// The placeholder that `name` is a typo for. Any other unknown name may be a model's.
fn meant(name: &str) -> Option<&'static str> {
    // Models' names are short enough to be near almost any word, so the first letter must agree.
    let initial = name.chars().next()?.to_ascii_lowercase();
    let alike = || NAMES.into_iter().filter(|known| known.starts_with(initial));
    // `fableReset` is no typo for `fiveHourReset`, however much of it they share.
    let is_close = !NAMES.contains(&name) && nearest(split_limit(name).0, alike()).is_some();
    nearest(name, alike()).filter(|_| is_close)
}

/// Each placeholder in `template` that looks misspelt, with the one that was probably meant.
pub fn misspelled_placeholders(template: &str) -> Vec<(&str, &'static str)> {
    let typo = |piece| match piece {
        Piece::Placeholder(name) => Some((name, meant(name)?)),
        Piece::Text(_) | Piece::Icon(_) => None,
    };
    pieces(template).filter_map(typo).collect()
}

/// `weeklyResetAt` as `weekly` and `ResetAt`.
fn split_limit(name: &str) -> (&str, &str) {
    let limit = name.strip_suffix("ResetAt").or(name.strip_suffix("Reset")).unwrap_or(name);
    name.split_at(limit.len())
}

pub(super) fn fill(template: &str, status: &Status<'_>, units: usize, icons: Icons) -> Line {
    let mut line = Line::default();
    // What the last piece makes needless at the start of the next.
    let mut needless = None;
    for piece in pieces(template) {
        let (style, text) = match (piece, needless.take()) {
            (Piece::Text(text), needless) => (
                PLAIN,
                printable_lines(needless.and_then(|c| text.strip_prefix(c)).unwrap_or(text)),
            ),
            (Piece::Placeholder(name), _) => {
                let (style, text) = value(name, status, units).unwrap_or_else(|| {
                    (PLAIN, if meant(name).is_some() { format!("{{{name}}}") } else { "-".into() })
                });
                // Formats from other tools put their own sign after a share.
                needless = (text.ends_with('%') || text == "-").then_some('%');
                (style, text)
            }
            (Piece::Icon(_), _) if icons == Icons::Dropped => {
                needless = Some(' ');
                continue;
            }
            (Piece::Icon(name), _) => {
                line.push(PLAIN, format!("$({name})"));
                continue;
            }
        };
        line.push(style, icons.escape(text));
    }
    line
}

fn value(name: &str, status: &Status<'_>, units: usize) -> Option<(Style, String)> {
    let Status { account, usage, now, .. } = status;
    let plain = |text: String| (PLAIN, printable(&text).into_owned());
    let figure = |used: Percent| (heat(used), used.to_string());
    let limit = |window: Window, part| match part {
        "Reset" => Some(plain(span(window.left(*now)?, units))),
        "ResetAt" => Some(plain(clock(window.resets_at?, *now, TimeZone::system()))),
        _ => Some(figure(window.percent)),
    };
    match (name, split_limit(name)) {
        ("account", _) => Some((style_of(account.colour), account.name.to_string())),
        ("email", _) => status.login()?.email.map(plain),
        ("plan", _) if account.billed => Some((WARNING, "billed".to_owned())),
        ("dollars", _) => status.dollars().map(|it| plain(it.to_string())),
        ("plan", _) => status.login()?.plan.map(plain),
        ("context", _) => status.context.map(figure),
        ("best", _) => {
            status.best().map(|it| (style_of(it.account.colour), it.account.name.to_string()))
        }
        ("auto", _) => Some((DIM, printable(&status.marks).into_owned())),
        ("age", _) => Some((DIM, age(usage, *now).unwrap_or_default())),
        (_, ("fiveHour", part)) => limit(usage.five_hour(*now)?, part),
        (_, ("weekly", part)) => limit(usage.seven_day(*now)?, part),
        (_, (model, part)) => limit(usage.model(model, *now)?.1, part),
    }
}

/// A time of day, with the day's name if that is needed to tell which.
fn clock(at: Timestamp, now: Timestamp, zone: TimeZone) -> String {
    let is_far = at.duration_since(now) >= SignedDuration::from_hours(12);
    at.to_zoned_datetime(zone).strftime(if is_far { "%a %H:%M" } else { "%H:%M" }).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_is_told_from_a_model() {
        let template =
            "{acount} {fivehour} {weeklyRest} {fable} {opusReset} {haikuResetAt} {sonnet}";
        let expected =
            [("acount", "account"), ("fivehour", "fiveHour"), ("weeklyRest", "weeklyReset")];
        assert_eq!(misspelled_placeholders(template), expected);
        assert!(NAMES.iter().all(|name| meant(name).is_none()));
    }

    #[test]
    fn a_distant_time_names_its_day() {
        let now: Timestamp = "2026-10-17T09:12:00Z".parse().unwrap();
        let zone = TimeZone::fixed(jiff::tz::offset(2));
        let after = |hours| clock(now + SignedDuration::from_hours(hours), now, zone.clone());
        assert_eq!([after(2), after(50)], ["13:12", "Mon 13:12"]);
    }

    proptest::proptest! {
        #[test]
        fn the_pieces_of_any_template_add_up_to_it(template in "([{}$()]|[a-cé日 ]|\\PC){0,24}") {
            let spell = |piece| match piece {
                Piece::Text(text) => text.to_owned(),
                Piece::Placeholder(name) => format!("{{{name}}}"),
                Piece::Icon(name) => format!("$({name})"),
            };
            assert_eq!(pieces(&template).map(spell).collect::<String>(), template);
            misspelled_placeholders(&template);
        }
    }
}
