//! `list` for people.

use jiff::Timestamp;
use switch_accounts::identity;
use switch_hooks::statusline::{age, heat};
use switch_registry::Standing;
use switch_types::Dollars;
use switch_types::text::{printable, span};
use switch_usage::{LimitKind, Window};

use super::Entry;
use crate::console::{BAD, DIM, GOOD, WARNING, name, styled};
use crate::context::Context;
use crate::table::{align, width};

pub(super) fn show(context: &Context<'_>, entries: &[Entry<'_>], now: Timestamp) {
    let units = context.state.config().statusline.countdown_units;
    let cells = |entry| {
        [who(entry), usage(entry, ["session", "week"], units, now), place(context, entry, now)]
    };
    let cells: Vec<_> = entries.iter().map(cells).collect();
    let room = context.console.width().unwrap_or(usize::MAX);
    let fits = |lines: &[String]| lines.iter().all(|line| width(line) <= room);

    let layouts = [one_line(&cells), two_lines(&cells, 2), two_lines(&cells, 1)];
    let lines = layouts.into_iter().find(|it| fits(it));
    let lines = lines.unwrap_or_else(|| cells.iter().flat_map(|it| packed(it, room)).collect());
    context.console.print(lines.join("\n"));
    let troubled =
        entries.iter().filter(|it| matches!(it.standing, Standing::Expired | Standing::Changed));
    for trouble in troubled.filter_map(|it| identity::trouble(it.account, it.standing)) {
        context.console.warn(trouble);
    }
    for Entry { account, expires_in, .. } in entries {
        if let Some(left) = expires_in {
            let (name, left) = (&account.name, span(*left, 2));
            let fix = context.spell(format!("login {name}"));
            context
                .console
                .warn(format_args!("the login of `{name}` expires in {left}; run {fix}"));
        }
    }
}

/// One account, with no styles.
pub(in crate::run) struct Row {
    pub(in crate::run) name: String,
    /// Its email if it is signed in, and else what is wrong.
    pub(in crate::run) login: String,
    pub(in crate::run) pool: String,
    pub(in crate::run) session: String,
    /// With any model's limit, and the age of old figures.
    pub(in crate::run) week: String,
}

pub(super) fn rows(context: &Context<'_>, entries: &[Entry<'_>], now: Timestamp) -> Vec<Row> {
    let units = context.state.config().statusline.countdown_units;
    let plain = |text: &str| anstream::adapter::strip_str(text.trim()).to_string();
    let row = |entry: &Entry<'_>| {
        let email = entry.login.as_ref().and_then(|it| it.email.as_deref());
        let email = email.filter(|_| entry.standing == Standing::SignedIn);
        let usage = usage(entry, ["", ""], units, now);
        Row {
            name: entry.account.name.to_string(),
            login: email.map_or_else(|| plain(&standing(entry)), |it| printable(it).into_owned()),
            pool: entry.account.pool().to_string(),
            session: plain(&usage[0]),
            week: plain(&usage[1..].join(" ")),
        }
    };
    entries.iter().map(row).collect()
}

/// Who an account is, its usage, and its last use and dir.
type Cells = [Vec<String>; 3];

const INDENT: &str = "    ";

fn one_line(cells: &[Cells]) -> Vec<String> {
    align(&cells.iter().map(|cells| cells.concat()).collect::<Vec<_>>())
}

/// The first line takes `split` cells of the last use and the dir, and the second the rest.
fn two_lines(cells: &[Cells], split: usize) -> Vec<String> {
    let above = Vec::from_iter(cells.iter().map(|[who, _, place]| [who, &place[..split]].concat()));
    let below =
        Vec::from_iter(cells.iter().map(|[_, usage, place]| [usage, &place[split..]].concat()));
    let below = align(&below).into_iter().map(|line| format!("{INDENT}{line}"));
    align(&above).into_iter().zip(below).flat_map(<[_; 2]>::from).collect()
}

/// Without columns: each cell goes on the first line that has room for it.
fn packed([who, usage, place]: &Cells, room: usize) -> Vec<String> {
    let mut lines = vec![who[0].clone()];
    for (cells, starts_a_line) in [(&who[1..], false), (usage, true), (place, false)] {
        let first = if starts_a_line { lines.len() } else { 0 };
        for cell in cells.iter().filter(|cell| !cell.is_empty()) {
            match lines[first..].iter_mut().find(|line| width(line) + 2 + width(cell) <= room) {
                Some(line) => *line = format!("{line}  {cell}"),
                None => lines.push(format!("{INDENT}{cell}")),
            }
        }
    }
    lines
}

fn who(entry: &Entry<'_>) -> Vec<String> {
    let Entry { account, login, .. } = entry;
    let mark = if entry.is_current { '*' } else { ' ' };
    let default = if entry.is_default { styled(DIM, " (default)") } else { String::new() };
    let known = |text: Option<&String>| text.map_or("-".into(), |it| printable(it).into_owned());
    vec![
        format!("{mark} {}{default}", name(account)),
        standing(entry),
        known(login.as_ref().and_then(|it| it.email.as_ref().or(it.credential.as_ref()))),
        known(login.as_ref().and_then(|it| it.plan.as_ref())),
        account.pool().to_string(),
        if account.auto.is_default() { String::new() } else { format!("auto: {}", account.auto) },
    ]
}

fn standing(entry: &Entry<'_>) -> String {
    match entry.standing {
        Standing::SignedIn => styled(GOOD, "signed in"),
        Standing::SignedOut => styled(WARNING, "signed out"),
        Standing::Expired => styled(BAD, "login expired"),
        Standing::Changed => styled(BAD, "login changed"),
        _ => styled(DIM, "login unknown"),
    }
}

fn usage(
    Entry { account, usage, .. }: &Entry<'_>,
    labels: [&str; 2],
    units: usize,
    now: Timestamp,
) -> Vec<String> {
    if account.billed {
        let today = format!("{} today", Dollars::new(usage.dollars_today(now)));
        return vec![styled(WARNING, "billed"), today, String::new()];
    }
    let limit = |label: &str, window: Option<Window>| {
        let Some(window) = window else { return format!("{label} -") };
        let left =
            window.left(now).map(|it| styled(DIM, format_args!(" ({} left)", span(it, units))));
        let figure = styled(heat(window.percent), window.percent);
        format!("{label} {figure}{}", left.unwrap_or_default())
    };
    let models = usage.models(now).map(|(name, window)| limit(name, Some(window)));
    let others = usage.others(now).map(|(name, window)| limit(&name, Some(window)));
    let usual = |label: &str, kind, window| match usage.lacks(&kind) {
        true => format!("{label} none"),
        false => limit(label, window),
    };
    let age = age(usage, now).map(|age| styled(DIM, format_args!("seen {age}")));
    vec![
        usual(labels[0], LimitKind::FiveHour, usage.five_hour(now)),
        usual(labels[1], LimitKind::SevenDay, usage.seven_day(now)),
        others.chain(models).chain(age).collect::<Vec<_>>().join("  "),
    ]
}

fn place(
    context: &Context<'_>,
    Entry { account, usage, .. }: &Entry<'_>,
    now: Timestamp,
) -> Vec<String> {
    let since = |at| span(now.duration_since(at).try_into().unwrap_or_default(), 1);
    // `last_used` is only when the user chose it, which the usage manager does not count as.
    let worked_at = account.last_used.max(usage.replied_at());
    let worked_at = worked_at.or_else(|| context.state.last_arrival(&account.id));
    let used = worked_at.map_or("never used".into(), |at| format!("used {} ago", since(at)));
    let dir = context.short_path(&account.config_dir.path(context.state.home()));
    vec![styled(DIM, used), styled(DIM, dir)]
}
