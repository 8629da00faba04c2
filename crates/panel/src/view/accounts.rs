//! An account: who it is, and a bar for each limit.

use std::ops::RangeInclusive;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use switch_types::Percent;
use switch_types::text::{bar, span, sparkline};

use super::text::{self, clip, column, heat, paint, spread, widest};
use crate::{Account, Limit, Login, Snapshot};

const INDENT: usize = 2;
const GAP: usize = 2;
/// A longer name sticks out of its column, so that it takes no room from the other rows.
const ALIGNED_NAME: usize = 14;
const BARS: RangeInclusive<usize> = 10..=36;
/// ` 100%` and ` ↻ 23h59m`, and the space after a label.
const FIGURES: usize = 15;

/// What a sparkline has to leave for the email and plan.
const ROOM_FOR_WHO: usize = 20;

/// The label of the sparkline.
const CHART: &str = "week ";
/// Fewer marks do not look like a chart.
const SHORTEST_CHART: usize = 3;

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
            Self { room, name: name_width(snapshot), labels, bar }
        };
        let most = accounts().map(|account| account.limits.len()).max().unwrap_or_default();
        (2..=most).rev().map(with).find(|it| BARS.contains(&it.bar)).unwrap_or_else(|| with(1))
    }
}

/// The width that names are padded to.
pub(super) fn name_width(snapshot: &Snapshot) -> usize {
    let names = snapshot.accounts.iter().map(|it| it.name.as_str());
    widest(names.filter(|name| name.len() <= ALIGNED_NAME))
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
    if let Some(dollars) = account.dollars_today {
        lines.push(indented(vec!["billed".yellow(), format!(" {dollars} today").into()]).into());
    } else if account.limits.is_empty() && !account.needs_sign_in() {
        lines.push(indented(vec!["no usage figures yet".dim()]).into());
    }
    lines
}

fn title(snapshot: &Snapshot, account: &Account, columns: &Columns) -> Line<'static> {
    let name = format!("{:1$}  ", account.name.as_str(), columns.name);
    let mut left = vec![Span::styled(name, paint(account.colour).bold())];
    left.extend(match account.login {
        Login::SignedIn => {
            account.expires_in.map(|left| format!("login expires in {}  ", span(left, 2)).yellow())
        }
        Login::Unknown => Some("login unknown  ".dim()),
        Login::SignedOut => Some("signed out  ".red()),
        Login::Expired => Some("login expired  ".red()),
        Login::Changed => Some("login changed  ".yellow()),
    });

    left.extend(
        account.rule.as_ref().map(|rule| format!("{}  ", clip(rule, columns.room / 2)).yellow()),
    );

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
    let mut right: Vec<_> = right.into_iter().flatten().collect();
    // Without its unknown past it is one mark at first, and grows.
    let chart = sparkline(account.history.iter().copied().skip_while(Option::is_none));
    let taken = text::width(&left) + text::width(&right) + CHART.len() + account.history.len();
    if chart.chars().count() >= SHORTEST_CHART && taken + ROOM_FOR_WHO <= columns.room {
        right.insert(0, format!("{CHART}{chart}  ").dim());
    }

    let room = columns.room.saturating_sub(text::width(&left) + text::width(&right) + 2);
    left.extend(who(account, room));
    spread(left, right, columns.room)
}

/// Email, plan and pool. Where room is short the pool goes first, then the end of the email.
fn who(account: &Account, room: usize) -> [Span<'static>; 2] {
    let after =
        |text: &str, is_first| clip(&[if is_first { "" } else { " · " }, text].concat(), room / 2);
    let plan = account.plan.as_ref().map(|plan| after(plan, account.email.is_none()));
    let mut details = Span::raw(plan.unwrap_or_default()).dim();
    let email = account.email.as_deref().unwrap_or_default();
    let email = Span::raw(clip(email, room.saturating_sub(details.width())));
    let taken = email.width() + details.width();
    let pool = account.pool.as_ref().map(|pool| after(&format!("pool {pool}"), taken == 0));
    if let Some(pool) = pool.filter(|pool| taken + widest([pool.as_str()]) <= room) {
        details.content.to_mut().push_str(&pool);
    }
    [email, details]
}

fn meter(limit: &Limit, label: usize, length: usize) -> Vec<Span<'static>> {
    let style = limit.used.map_or(Style::new().dim(), heat);
    let [filled, free] = bar(limit.used.unwrap_or(Percent::ZERO), length);
    let figure = limit.used.map_or("?".to_owned(), |used| used.to_string());
    let reset = limit.resets_in.map(|left| format!("↻ {}", span(left, 2))).unwrap_or_default();
    vec![
        format!("{} ", column(&limit.label, label)).dim(),
        Span::styled(filled, style),
        free.dim(),
        Span::styled(format!(" {figure:>4}"), style),
        format!(" {reset:<8}").dim(),
    ]
}
