//! Where a conversation may go, and in which order.

use std::cmp::Reverse;

use jiff::Timestamp;
use switch_registry::config::Auto;
use switch_registry::{Account, AccountName, Amount, Role, Standing};
use switch_types::text::count;

use super::figures::limit_hit;
use super::{Figures, price};
use crate::billing::is_fable;
use crate::room::is_same_login;
use crate::situation::Candidate;
use crate::{LimitKind, Situation};

const RESERVE: &str = "a reserve, kept until the others are spent";
const BILLED: &str = "billed, and kept until every subscription is spent";

/// What kind of target an account is. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Usable,
    /// Over a threshold, or it would be once the move was paid for.
    LastResort,
    Unknown,
}

#[derive(Debug)]
pub(super) struct Target<'a> {
    pub(super) candidate: &'a Candidate,
    pub(super) figures: Figures,
    pub(super) rank: Rank,
    /// See [`price::share`].
    pub(super) share: f64,
}

#[derive(Debug, Default)]
pub(super) struct Targets<'a> {
    /// Those with room, the best first.
    pub(super) ranked: Vec<Target<'a>>,
    /// The billed accounts that the user has allowed and that are under their caps, the best first.
    pub(super) billed: Vec<Target<'a>>,
    /// Those that would do but are spent, each with the time when it has room again.
    pub(super) spent: Vec<(&'a Candidate, Option<Timestamp>)>,
    pub(super) losers: Vec<(AccountName, String)>,
}

impl<'a> Targets<'a> {
    pub(super) fn of(situation: &'a Situation, auto: &Auto, now: Timestamp) -> Self {
        let mut targets = Self::default();
        for candidate in &situation.others {
            let (name, figures) = (&candidate.account.name, Figures::of(candidate, situation, now));
            let billed = || what_it_bills(candidate, situation, auto, now);
            if let Some(why) = objection(candidate, situation).or_else(billed) {
                targets.losers.push((name.clone(), why));
            } else if let Some(spent) = figures.spent() {
                targets.spent.push((candidate, spent.window.resets_at));
                targets
                    .losers
                    .push((name.clone(), format!("{}: {}", spent.state(), spent.describe(now))));
            } else if candidate.account.billed {
                targets.billed.push(Target::new(candidate, figures, 0.0, auto));
                targets.losers.push((name.clone(), BILLED.to_owned()));
            } else if may_be_capped(candidate, now) && (situation.refreshed || !candidate.may_poll)
            {
                targets
                    .losers
                    .push((name.clone(), "it has a cap, and its usage is unknown".to_owned()));
            } else {
                targets.ranked.push(Target::new(
                    candidate,
                    figures,
                    price::of_a_move(situation, candidate),
                    auto,
                ));
            }
        }
        targets.ranked.sort_by_key(Target::order);
        targets.billed.sort_by_key(Target::order);
        targets
    }
}

/// The best account of the pool for a conversation that has yet to begin, which may be the one that
/// `situation` is on. There is none if all are spent or cannot be used.
pub fn best<'a>(situation: &'a Situation, auto: &Auto, now: Timestamp) -> Option<&'a Account> {
    let current = &situation.current;
    let here = Target::new(current, Figures::of(current, situation, now), 0.0, auto);
    let is_open = here.figures.spent().is_none()
        && current.standing == Standing::SignedIn
        && current.account.auto.role != Role::Never
        && !current.account.billed;
    let all = is_open.then_some(here).into_iter().chain(Targets::of(situation, auto, now).ranked);
    let all = all.filter(|target| !may_be_capped(target.candidate, now));
    all.min_by_key(Target::order).map(|target| &target.candidate.account)
}

fn may_be_capped(candidate: &Candidate, now: Timestamp) -> bool {
    candidate.weekly_cap().is_some() && candidate.usage.seven_day(now).is_none()
}

/// Why the conversation may not go to `candidate`, whatever its figures.
fn objection(candidate: &Candidate, situation: &Situation) -> Option<String> {
    let (account, current) = (&candidate.account, &situation.current);
    let (name, here) = (&account.name, &current.account.name);
    // Without a login that the user accepted, the conversation's pool is a guess.
    let pool_is_known = current.account.owner.is_some()
        && !matches!(current.standing, Standing::Changed | Standing::Unknown);
    Some(match candidate.standing {
        _ if account.pool() != current.account.pool() => {
            format!("in another pool ({})", account.pool())
        }
        _ if account.auto.role == Role::Never => "never chosen automatically".to_owned(),
        _ if account.billed && !matches!(account.auto.cap, Some(Amount::Dollars(_))) => {
            format!("billed; `switchctl auto account {name} reserve --cap '$20'` would allow it")
        }
        _ if account.billed
            && let Some(why) = situation.billing_is_barred =>
        {
            format!("billed, and {why}")
        }
        Standing::SignedOut => format!("signed out; run `switchctl login {name}`"),
        Standing::Expired => format!("its login has expired; run `switchctl login {name}`"),
        Standing::Changed => {
            format!("its login has changed; run `switchctl login {name} --accept` to keep it")
        }
        _ if candidate.standing != Standing::SignedIn || account.owner.is_none() => {
            "its login has not been checked; run `switchctl list`".to_owned()
        }
        _ if !pool_is_known => {
            format!("the login of {here} is changed or unknown, and so is its pool")
        }
        _ if is_same_login(account, &current.account) => format!("has the same login as {here}"),
        _ if situation.barred.contains(&account.id) => {
            "failed this conversation earlier".to_owned()
        }
        _ => return None,
    })
}

/// Why the conversation would cost money on `candidate` although it has room, if it would or might.
pub(super) fn what_it_bills(
    candidate: &Candidate,
    situation: &Situation,
    auto: &Auto,
    now: Timestamp,
) -> Option<String> {
    // There the cap is the user's word on what may be spent.
    if candidate.account.billed {
        return None;
    }
    // Where a subagent's model is not seen, it shows when that meets Fable's limit.
    let runs_fable = situation.model.iter().chain(&situation.agents_models).any(|it| is_fable(it))
        || matches!(limit_hit(situation), Some(LimitKind::Model(model)) if is_fable(&model));
    if runs_fable && !candidate.includes_fable(now) {
        return Some("its plan may bill Fable to usage credits".to_owned());
    }
    // Without credits, Claude turns fast mode off.
    let is_fast =
        situation.fast_on.contains(&candidate.account.id) && candidate.usage.may_have_credits();
    if is_fast && !auto.allow_extra_usage {
        return Some("fast mode may spend its usage credits; run `/fast off`".to_owned());
    }
    None
}

impl<'a> Target<'a> {
    /// `candidate`, for a conversation that has to pay `price` to get there.
    pub(super) fn new(candidate: &'a Candidate, figures: Figures, price: f64, auto: &Auto) -> Self {
        let is_over = figures.iter().any(|it| {
            let added = price / price::points_a_percent(candidate, &it.kind);
            it.window.percent.get() + added >= it.threshold(auto).get()
        });
        let share = price::share(candidate, &figures, price);
        let rank = if is_over {
            Rank::LastResort
        } else if !figures.are_known() {
            Rank::Unknown
        } else {
            Rank::Usable
        };
        Self { candidate, share, rank, figures }
    }

    pub(super) fn is_reserve(&self) -> bool {
        self.candidate.account.auto.role == Role::Reserve
    }

    /// Less is better.
    fn order(&self) -> (bool, Rank, Reverse<i64>) {
        (self.is_reserve(), self.rank, Reverse((self.share * 100.0) as i64))
    }

    /// Its figures, and its conversations if it has any.
    pub(super) fn describe(&self, now: Timestamp) -> String {
        match self.candidate.conversations {
            0 => self.figures.describe(now),
            many => format!("{}, {}", self.figures.describe(now), count(many, "conversation")),
        }
    }

    /// Why it is not worth a switch before a hard limit, from an account that stands at `here`.
    pub(super) fn shortfall(&self, here: &Figures, auto: &Auto, now: Timestamp) -> Option<String> {
        if let Some(over) = self.figures.over(auto).next() {
            return Some(format!("over its threshold: {}", over.describe(now)));
        }
        match self.rank {
            _ if self.is_reserve() => return Some(RESERVE.to_owned()),
            Rank::Unknown => return Some("usage unknown".to_owned()),
            Rank::LastResort => {
                return Some(format!(
                    "the move would take it over its threshold: {}",
                    self.describe(now)
                ));
            }
            Rank::Usable => {}
        }
        here.over(auto).find_map(|ours| {
            let theirs = self.figures.get(&ours.kind)?.percent;
            (theirs.get() + auto.margin.get() > ours.window.percent.get())
                .then(|| format!("at {theirs}, within the margin of {} points", auto.margin.get()))
        })
    }

    /// Why it comes after `winner`.
    pub(super) fn behind(&self, winner: &Self, now: Timestamp) -> String {
        let why = match self.rank {
            _ if self.is_reserve() && !winner.is_reserve() => return RESERVE.to_owned(),
            Rank::Unknown => return "usage unknown".to_owned(),
            _ if self.order() == winner.order() => "no better",
            _ if self.candidate.size < winner.candidate.size => "less room, on a smaller plan",
            _ => "less room",
        };
        format!("{why}: {}", self.describe(now))
    }
}
