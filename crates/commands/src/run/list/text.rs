//! `list` for people.

use jiff::Timestamp;
use switch_accounts::identity;
use switch_hooks::statusline::{age, heat};
use switch_registry::Standing;
use switch_types::text::{printable, span};
use switch_usage::Window;

use super::Entry;
use crate::console::{BAD, DIM, GOOD, WARNING, name, styled};
use crate::context::Context;
use crate::table::{align, width};

pub(super) fn show(context: &Context<'_>, entries: &[Entry<'_>], now: Timestamp) {
    let units = context.state.config().statusline.countdown_units;
    let cells = |entry| [who(entry), usage(entry, units, now), place(context, entry, now)];
    let cells: Vec<_> = entries.iter().map(cells).collect();
    let room = context.console.width().unwrap_or(usize::MAX);
    let fits = |lines: &[String]| lines.iter().all(|line| width(line) <= room);

    let mut lines = align(&cells.iter().map(|cells| cells.concat()).collect::<Vec<_>>());
    if !fits(&lines) {
        let [who, usage, place] = [0, 1, 2]
            .map(|part| align(&cells.iter().map(|cells| cells[part].clone()).collect::<Vec<_>>()));
        lines = two_lines(&who, &usage, &place, room);
    }
    context.console.print(lines.join("\n"));
    let troubled =
        entries.iter().filter(|it| matches!(it.standing, Standing::Expired | Standing::Changed));
    for trouble in troubled.filter_map(|it| identity::trouble(it.account, it.standing)) {
        context.console.warn(trouble);
    }
}

/// The login above the usage, with the rest beside whichever of them leaves more room for it.
fn two_lines(who: &[String], usage: &[String], place: &[String], room: usize) -> Vec<String> {
    let widest = |lines: &[String]| lines.iter().map(|it| width(it)).max().unwrap_or_default();
    let usage: Vec<_> = usage.iter().map(|line| format!("    {line}")).collect();
    let with_place = |lines: &[String]| {
        let rows = lines.iter().zip(place).map(|(line, place)| vec![line.clone(), place.clone()]);
        align(&rows.collect::<Vec<_>>())
    };
    let (above, below) = match with_place(who) {
        above if widest(&above) <= room || widest(who) <= widest(&usage) => (above, usage),
        _ => (who.to_vec(), with_place(&usage)),
    };
    above.into_iter().zip(below).flat_map(<[_; 2]>::from).collect()
}

fn who(entry: &Entry<'_>) -> Vec<String> {
    let Entry { account, login, .. } = entry;
    let mark = if entry.is_current { '*' } else { ' ' };
    let default = if entry.is_default { styled(DIM, " (default)") } else { String::new() };
    let standing = match entry.standing {
        Standing::SignedIn => styled(GOOD, "signed in"),
        Standing::SignedOut => styled(WARNING, "signed out"),
        Standing::Expired => styled(BAD, "login expired"),
        Standing::Changed => styled(BAD, "login changed"),
        _ => styled(DIM, "login unknown"),
    };
    let known = |text: Option<&String>| text.map_or("-".into(), |it| printable(it).into_owned());
    vec![
        format!("{mark} {}{default}", name(account)),
        standing,
        known(login.as_ref().and_then(|it| it.email.as_ref())),
        known(login.as_ref().and_then(|it| it.plan.as_ref())),
        account.pool().to_string(),
    ]
}

fn usage(Entry { usage, .. }: &Entry<'_>, units: usize, now: Timestamp) -> Vec<String> {
    let limit = |label: &str, window: Option<Window>| {
        let Some(window) = window else { return format!("{label} -") };
        let left =
            window.left(now).map(|it| styled(DIM, format_args!(" ({} left)", span(it, units))));
        let figure = styled(heat(window.percent), window.percent);
        format!("{label} {figure}{}", left.unwrap_or_default())
    };
    let models = usage.models(now).map(|(name, window)| limit(name, Some(window)));
    let age = age(usage, now).map(|age| styled(DIM, format_args!("seen {age}")));
    vec![
        limit("session", usage.five_hour(now)),
        limit("week", usage.seven_day(now)),
        models.chain(age).collect::<Vec<_>>().join("  "),
    ]
}

fn place(context: &Context<'_>, Entry { account, .. }: &Entry<'_>, now: Timestamp) -> Vec<String> {
    let since = |at| span(now.duration_since(at).try_into().unwrap_or_default(), 1);
    let used =
        account.last_used.map_or("never used".into(), |at| format!("used {} ago", since(at)));
    let dir = context.short_path(&account.config_dir.path(context.state.home()));
    vec![styled(DIM, used), styled(DIM, dir)]
}
