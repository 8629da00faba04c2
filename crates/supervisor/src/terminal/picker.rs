//! The lines of the picker that the mod draws inside Claude.

use jiff::Timestamp;
use switch_claude::claude_mod::Row;
use switch_machine::target::{Facts, Need, Party, need_of_pick};
use switch_protocol::words;
use switch_registry::{Account, Standing};
use switch_select::choose;
use switch_types::text::span;
use switch_types::{AccountId, Dollars};
use switch_usage::{LimitKind, Usage, Window, most_room_beside};

use crate::context::LaunchContext;
use crate::jobs::evaluate;
use crate::target;

/// Short enough for two bars and a name at 80 columns.
const BAR: usize = 6;

/// A line for each account. The picker opens on the one with the most room in the pool.
pub(super) fn rows(context: &LaunchContext, from: &Account, model: Option<&str>) -> Vec<Row> {
    let (state, current, now) = (&context.state, &from.id, Timestamp::now());
    let registry = context.registry();
    let best =
        registry.get(current).and_then(|it| most_room_beside(state, &registry, it, model, now));
    let first_choice = best.map_or(current, |room| &room.account.id);
    let width =
        registry.accounts().iter().map(|it| it.name.as_str().len()).max().unwrap_or_default();
    let row = |account: &Account| {
        let usage = Usage::load(state, &account.id);
        let figures = match account.standing(state.identity(&account.id).as_ref(), now) {
            Standing::SignedOut | Standing::Expired => "signed out".to_owned(),
            _ if account.billed => {
                format!("billed {} today", Dollars::new(usage.dollars_today(now)))
            }
            _ => format!(
                "5h {}  7d {}",
                limit(usage.five_hour(now), now),
                limit(usage.seven_day(now), now)
            ),
        };
        let (name, mark) =
            (account.name.to_string(), if account.id == *current { '*' } else { ' ' });
        let kinds = [LimitKind::FiveHour, LimitKind::SevenDay];
        let out = kinds.iter().filter_map(|kind| usage.runs_out_in(kind, now)).min();
        let out = out.map(|left| format!("out in {}  ", span(left, 1))).unwrap_or_default();
        let description = format!("{figures}  {out}{}", account.pool());
        Row {
            label: format!("{mark} {name:width$}  {description}"),
            is_first_choice: account.id == *first_choice,
            name,
            description,
        }
    };
    registry.accounts().iter().map(row).collect()
}

/// What the user has to say yes to, having picked the account `name`. This may ask Claude.
pub(super) fn question(
    context: &LaunchContext,
    from: &AccountId,
    name: &str,
    model: Option<&str>,
) -> Option<String> {
    let registry = context.registry();
    let (from, to) = (registry.get(from)?, registry.named(name).ok()?);
    let standings = [from, to].map(|account| target::standing(context, account));
    // Asking Claude may have put an account in its organisation's pool.
    let registry = context.registry();
    let binding = context.cwd.as_deref().and_then(|cwd| choose::binding(&registry, cwd));
    let facts = Facts {
        from: Party { account: registry.get(&from.id)?, standing: standings[0] },
        to: Party { account: registry.get(&to.id)?, standing: standings[1] },
        bound: binding.and_then(|binding| registry.get(&binding.account)),
        target_is_spent: evaluate::is_spent(&context.state, &to.id, model),
    };
    match need_of_pick(facts) {
        Need::Yes(question) => Some(words::question(&question)),
        Need::Nothing | Need::SignIn => None,
    }
}

/// Such as `███░░░  42% 2h13m `.
fn limit(window: Option<Window>, now: Timestamp) -> String {
    let filled = window.map_or(0, |it| (it.percent.get() / 100.0 * BAR as f64).round() as usize);
    let used = window.map_or("-".to_owned(), |window| window.percent.to_string());
    let left = window.and_then(|it| it.left(now)).map(|left| span(left, 2)).unwrap_or_default();
    format!("{:░<BAR$} {used:>4} {left:6}", "█".repeat(filled))
}
