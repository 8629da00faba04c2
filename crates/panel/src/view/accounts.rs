//! An account: who it is, and a bar for each limit.

use std::ops::RangeInclusive;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use switch_types::Percent;
use switch_types::text::span;

use super::text::{self, clip, column, heat, paint, spread, widest};
use crate::{Account, Limit, Login, Snapshot};

const INDENT: usize = 2;
const GAP: usize = 2;
const BARS: RangeInclusive<usize> = 10..=36;
/// ` 100%` and ` ↻ 23h59m`, and the space after a label.
const FIGURES: usize = 15;

/// The sizes that line every account up with the others.
pub(super) struct Columns {
    room: usize,
    name: usize,
    /// The width of the label, for each of the limits that go on one line.
    labels: Vec<usize>,
    bar: usize,
}

impl Columns {
    pub(super) fn new(snapshot: &Snapshot, room: usize) -> Self {
        let accounts = || snapshot.accounts.iter();
        let with = |per_line: usize| {
            let in_place = |place| {
                accounts().flat_map(move |it| it.limits.iter().skip(place).step_by(per_line))
            };
            let label = |place| widest(in_place(place).map(|it| &*it.label)).min(12);
            let labels: Vec<_> = (0..per_line).map(label).collect();
            let taken = INDENT + labels.iter().map(|label| label + FIGURES + GAP).sum::<usize>();
            let bar = ((room + GAP).saturating_sub(taken) / per_line).min(*BARS.end());
            Self { room, name: widest(accounts().map(|it| it.name.as_str())), labels, bar }
        };
        let most = accounts().map(|account| account.limits.len()).max().unwrap_or_default();
        (2..=most).rev().map(with).find(|it| BARS.contains(&it.bar)).unwrap_or_else(|| with(1))
    }
}

pub(super) fn lines(
    snapshot: &Snapshot,
    account: &Account,
    columns: &Columns,
) -> Vec<Line<'static>> {
    let indented = |spans: Vec<Span<'static>>| [vec![" ".repeat(INDENT).into()], spans].concat();
    let mut lines = vec![title(snapshot, account, columns)];
    for limits in account.limits.chunks(columns.labels.len()) {
        let meters: Vec<_> = limits
            .iter()
            .zip(&columns.labels)
            .map(|(limit, &label)| meter(limit, label, columns.bar))
            .collect();
        lines.push(indented(meters.join(&Span::raw(" ".repeat(GAP)))).into());
    }
    if account.limits.is_empty() && !account.needs_sign_in() {
        lines.push(indented(vec!["no usage figures yet".dim()]).into());
    }
    lines
}

fn title(snapshot: &Snapshot, account: &Account, columns: &Columns) -> Line<'static> {
    let name = column(account.name.as_str(), columns.name + 2);
    let mut left = vec![Span::styled(name, paint(account.colour).bold())];
    left.extend(match account.login {
        Login::SignedIn => None,
        Login::Unknown => Some("login unknown  ".dim()),
        Login::SignedOut => Some("signed out  ".red()),
        Login::Expired => Some("login expired  ".red()),
        Login::Changed => Some("login changed  ".yellow()),
    });

    let in_use = snapshot.terminals.iter().any(|it| it.account.as_ref() == Some(&account.name));
    let age = account.age.map(|age| match age.as_secs() {
        ..60 => "just now".to_owned(),
        _ => format!("{} ago", span(age, 1)),
    });
    let right = [
        account.is_default.then(|| "★ default  ".yellow()),
        in_use.then(|| "● in use  ".green()),
        Some(format!("{:>8}", age.unwrap_or_default()).dim()),
    ];
    let right: Vec<_> = right.into_iter().flatten().collect();

    let mut room = columns.room.saturating_sub(text::width(&left) + text::width(&right) + 2);
    let email = Span::raw(clip(account.email.as_deref().unwrap_or_default(), room));
    room -= email.width().min(room);
    let pool = account.pool.as_ref().map(|pool| format!("pool {pool}"));
    let details: String = account.plan.iter().chain(&pool).map(|it| format!(" · {it}")).collect();
    let details =
        if account.email.is_some() { &details } else { details.trim_start_matches(" · ") };
    left.extend([email, clip(details, room).dim()]);
    spread(left, right, columns.room)
}

fn meter(limit: &Limit, label: usize, bar: usize) -> Vec<Span<'static>> {
    let style = limit.used.map_or(Style::new().dim(), heat);
    let filled = limit.used.map_or(0, |used| filled(used, bar));
    let figure = limit.used.map_or("?".to_owned(), |used| used.to_string());
    let reset = limit.resets_in.map(|left| format!("↻ {}", span(left, 2))).unwrap_or_default();
    vec![
        format!("{} ", column(&limit.label, label)).dim(),
        Span::styled("━".repeat(filled), style),
        "┄".repeat(bar - filled).dim(),
        Span::styled(format!(" {figure:>4}"), style),
        format!(" {reset:<8}").dim(),
    ]
}

/// A bar is empty only when nothing is spent, and full only when all is.
fn filled(used: Percent, length: usize) -> usize {
    let cells = (used.get() / 100.0 * length as f64) as usize;
    cells.max(usize::from(used.get() >= 1.0)).min(length)
}
