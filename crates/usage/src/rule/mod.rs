//! When a conversation leaves its account, and where it goes.

mod figures;
mod price;
mod resorts;
mod targets;
#[cfg(test)]
mod tests;

use std::fmt;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use switch_registry::config::Auto;
use switch_registry::{AccountId, AccountName, Role, Standing};
use switch_types::text::span;

pub(crate) use self::figures::Figures;
pub use self::resorts::ModelChange;
pub use self::targets::best;
use self::targets::{Rank, Target, Targets};
use crate::{Candidate, Situation};

/// Figures older than this are asked for again before a move rests on them.
const FRESH_FOR: SignedDuration = SignedDuration::from_secs(180);

/// In a pause, a spent account is asked this often whether its limit was lifted.
const SPENT_FRESH_FOR: SignedDuration = SignedDuration::from_mins(5);

/// Each refresh is a process, and the conversation is waiting.
const MOST_REFRESHED: usize = 8;

/// From this size, a brief and a new start take less than sending the context again.
const HAND_OFF_FROM: u64 = 100_000;

/// A free move is taken if a threshold is due within this.
const EARLY_BY: SignedDuration = SignedDuration::from_hours(5);

/// While any account has room, no wait is longer. By then the cache has expired anyway.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// Why a move is due, which says how soon it must be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Urgency {
    /// A threshold is passed: between turns, when nothing would be lost.
    Threshold,
    /// A limit is used up, so that the next request would be refused or paid for: before that.
    ExtraUsage,
    /// A turn has failed: at once.
    Limit,
}

/// What to do with a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing.
    Stay,
    /// Poll these accounts, and ask again with [`Situation::refreshed`] set.
    Refresh(Vec<AccountId>),
    /// Move it.
    Move {
        /// Where to.
        to: AccountId,
        /// How soon.
        urgency: Urgency,
    },
    /// Hold it, because no account has room that is worth a move.
    Pause {
        /// When the first one has again, if that is known.
        until: Option<Timestamp>,
    },
    /// Carry on where it is: it was at a limit, and its account has room again.
    Continue,
}

/// A verdict and its grounds. It displays as the reason, the cost, and a line for each loser.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// What to do.
    pub verdict: Verdict,
    /// Why, in one line.
    pub reason: String,
    /// The part of that which says how the conversation's own account stands.
    pub standing: String,
    /// What a move to the best target costs, if the size of the context is known.
    pub cost: Option<String>,
    /// The move is so costly that the conversation should be handed off before it.
    pub hand_off_first: bool,
    /// Each other account that was not chosen, and why not.
    pub losers: Vec<(AccountName, String)>,
    /// The model to go on with after the move, if that changes. The move may be to the same account.
    pub model: Option<ModelChange>,
    /// All that the conversation would try as one thing after another ran out, the first first.
    pub order: Vec<String>,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        self.cost.iter().try_for_each(|cost| write!(f, "\n  {cost}"))?;
        self.losers.iter().try_for_each(|(name, why)| write!(f, "\n  {name}: {why}"))
    }
}

/// The usage manager's rule. It reads nothing but its arguments.
pub fn decide(situation: &Situation, auto: &Auto, now: Timestamp) -> Decision {
    resorts::revise(among_subscriptions(situation, auto, now), situation, auto, now)
}

/// What to do with the model that the conversation has, and no billed account to go to.
fn among_subscriptions(situation: &Situation, auto: &Auto, now: Timestamp) -> Decision {
    let input =
        RuleInput { situation, auto, now, here: Figures::of(&situation.current, situation, now) };
    let targets = Targets::of(situation, auto, now);
    let order = resorts::order(&targets, auto);
    let Targets { ranked, spent, mut losers, .. } = targets;
    let urgency = input.urgency();
    let state = input.describe();
    let own = input.here.spent().filter(|_| !input.is_barred());
    let own = own.map(|own| (&situation.current, own.window.resets_at));
    let spent: Vec<_> = own.into_iter().chain(spent).collect();
    let resets = spent.iter().filter_map(|&(it, at)| Some((&it.account.name, at?)));
    let first_reset = resets.min_by_key(|it| it.1);
    let has_reserve = ranked.iter().any(Target::is_reserve);

    let shortfall = |target: &Target<'_>| match urgency {
        Ok(Urgency::Limit | Urgency::ExtraUsage) => {
            let waits =
                first_reset.is_some_and(|(_, at)| input.is_worth_waiting(at, target, has_reserve));
            waits.then(|| format!("not worth a move before the reset: {}", target.describe(now)))
        }
        _ => target.shortfall(&input.here, auto, now).or_else(|| input.too_little_gain(target)),
    };
    // A reserve is not opened while a wait has been preferred to another account.
    let open = ranked.iter().filter(|it| it.is_reserve() == ranked[0].is_reserve());
    let best = open.into_iter().find(|target| shortfall(target).is_none());
    let mut stale = input.stale(ranked.iter().map(|target| target.candidate), FRESH_FOR);
    if best.is_none() && urgency != Ok(Urgency::Threshold) {
        stale.extend(input.stale(spent.iter().map(|it| it.0), SPENT_FRESH_FOR));
        stale.truncate(MOST_REFRESHED);
    }
    let (verdict, reason) = match (&urgency, best) {
        (Err((verdict, reason)), _) => (verdict.clone(), reason.clone()),
        _ if !stale.is_empty() => {
            (Verdict::Refresh(stale), format!("ask for fresh figures: {state}"))
        }
        (&Ok(urgency), Some(target)) => {
            let to = &target.candidate.account;
            let why = match urgency {
                Urgency::Threshold if input.is_on_reserve() => ", and is a reserve",
                Urgency::Threshold if input.is_early() => ", and is about to reach a threshold",
                _ => "",
            };
            let reason = format!("move to {} ({}): {state}{why}", to.name, target.describe(now));
            (Verdict::Move { to: to.id.clone(), urgency }, reason)
        }
        (Ok(Urgency::Threshold), None) => {
            let is_over = !input.is_early() && !input.is_on_reserve();
            let until = if is_over { " until the limit" } else { "" };
            (Verdict::Stay, format!("stay{until}, since no account is better: {state}"))
        }
        (Ok(_), None) => {
            let wait = first_reset.map_or("until an account has room".to_owned(), |(name, at)| {
                let left = now.duration_until(at).unsigned_abs();
                format!("for {}, until {name} resets", span(left, 2))
            });
            (Verdict::Pause { until: first_reset.map(|it| it.1) }, format!("wait {wait}: {state}"))
        }
    };
    let hand_off_first = situation.may_hand_off
        && matches!(verdict, Verdict::Move { urgency: Urgency::Threshold, .. })
        && situation.resend.is_some_and(|it| !it.is_free && it.tokens >= HAND_OFF_FROM);
    let cost = best.or(ranked.first()).and_then(|it| price::describe(situation, it.candidate));
    let cost = cost.map(|it| if hand_off_first { it + ", so it hands off first" } else { it });

    for target in &ranked {
        let why = match (shortfall(target), best) {
            (Some(why), _) => why,
            (None, Some(best)) if !std::ptr::eq(best, target) => target.behind(best, now),
            _ if matches!(verdict, Verdict::Move { .. }) => continue,
            _ => format!("next in line: {}", target.describe(now)),
        };
        losers.push((target.candidate.account.name.clone(), why));
    }
    losers.sort_by_key(|(name, _)| situation.others.iter().position(|it| it.account.name == *name));
    Decision { verdict, reason, standing: state, cost, hand_off_first, losers, model: None, order }
}

struct RuleInput<'a> {
    situation: &'a Situation,
    auto: &'a Auto,
    now: Timestamp,
    here: Figures,
}

impl RuleInput<'_> {
    fn is_barred(&self) -> bool {
        self.situation.barred.contains(&self.situation.current.account.id) || self.has_no_login()
    }

    fn has_no_login(&self) -> bool {
        matches!(self.situation.current.standing, Standing::Expired | Standing::SignedOut)
    }

    fn is_on_reserve(&self) -> bool {
        self.situation.current.account.auto.role == Role::Reserve
    }

    /// Whether nothing obliges the conversation to leave yet.
    fn is_early(&self) -> bool {
        !self.is_on_reserve() && self.here.over(self.auto).next().is_none()
    }

    /// Whether a move is free now, and will be due at a price before long.
    fn is_last_free_moment(&self) -> bool {
        let usage = &self.situation.current.usage;
        let is_heading_over = |it: &figures::Figure| {
            let at =
                usage.forecast(&it.kind, self.now).and_then(|f| f.reaches(it.threshold(self.auto)));
            at.is_some_and(|at| self.now.duration_until(at) < EARLY_BY)
        };
        self.auto.move_early
            && self.situation.resend.is_some_and(|it| it.is_free)
            && self.here.iter().any(is_heading_over)
    }

    /// Why `target` is not worth leaving early for, if it is not.
    fn too_little_gain(&self, target: &Target<'_>) -> Option<String> {
        let price = price::of_a_move(self.situation, target.candidate);
        let is_poor = match self.is_early() {
            true => target.share < price::share(&self.situation.current, &self.here, price),
            false => !self.is_on_reserve() && target.share < price * price::WORTH_IT,
        };
        is_poor
            .then(|| format!("too little room to be worth a move: {}", target.describe(self.now)))
    }

    /// Whether a conversation that cannot go on does better to wait for `reset` than to move.
    fn is_worth_waiting(&self, reset: Timestamp, target: &Target<'_>, has_reserve: bool) -> bool {
        let wait = self.now.duration_until(reset).unsigned_abs();
        // A reset that has passed by our clock alone stays a minute away, however often it is tried.
        if wait <= Duration::from_secs(60) && self.is_cooling_down() {
            return false;
        }
        let is_priced = self.situation.resend.is_some_and(|it| !it.is_free);
        let price =
            if is_priced { price::of_a_move(self.situation, target.candidate) } else { 0.0 };
        let is_poor = is_priced && target.share < price * price::WORTH_IT;
        if wait <= self.auto.near_reset_seconds {
            let lost = wait.as_secs_f64() / 3600.0 * price::POINTS_AN_HOUR;
            return target.rank == Rank::LastResort || is_poor || lost < price;
        }
        // With a reserve to go on to, the others are used up first.
        is_poor && wait < LONGEST_WAIT && !has_reserve
    }

    fn is_cooling_down(&self) -> bool {
        // A switch in the future was made before the clock was set back.
        let since = self.situation.last_switch.map(|at| self.now.duration_since(at).unsigned_abs());
        since.is_some_and(|since| since < self.auto.cooldown_seconds)
    }

    /// How the conversation's account stands.
    fn describe(&self) -> String {
        let name = &self.situation.current.account.name;
        let has_credits = self.situation.current.usage.has_credits == Some(true);
        match self.here.spent() {
            _ if self.situation.at_limit && self.has_no_login() => {
                format!("the login of {name} has expired; run `switchctl login {name}`")
            }
            _ if self.situation.at_limit && self.is_barred() => format!("a turn on {name} failed"),
            Some(spent) if spent.is_capped() => {
                format!("{name} is at its cap, with {}", spent.describe(self.now))
            }
            Some(spent) if has_credits && !self.situation.at_limit => {
                format!("{name} is on extra usage, at {}", spent.describe(self.now))
            }
            Some(spent) => format!("{name} is spent, at {}", spent.describe(self.now)),
            None if self.here.tightest().is_none() => format!("the usage of {name} is unknown"),
            None => format!("{name} is at {}", self.here.describe(self.now)),
        }
    }

    /// Why the conversation has to leave; or else what it does instead, and why.
    fn urgency(&self) -> Result<Urgency, (Verdict, String)> {
        let Self { situation, auto, now, here } = self;
        let stay = |why: &str| Err((Verdict::Stay, format!("stay, {why}: {}", self.describe())));
        let resets_soon = |figure: &figures::Figure| {
            figure.window.left(*now).is_some_and(|left| left <= auto.near_reset_seconds)
        };
        match (situation.at_limit, here.spent()) {
            (true, None) if !self.is_barred() && self.may_try_again() => {
                let name = &situation.current.account.name;
                Err((Verdict::Continue, format!("carry on: {name} has room again")))
            }
            (true, _) => Ok(Urgency::Limit),
            (false, Some(_)) if auto.allow_extra_usage && !situation.current.is_capped(*now) => {
                stay("since extra usage is allowed")
            }
            (false, Some(_)) => Ok(Urgency::ExtraUsage),
            _ if self.is_early() && !self.is_last_free_moment() => {
                stay("with no threshold reached")
            }
            _ if situation.chosen_over_threshold && self.is_on_reserve() => {
                stay("since you chose this reserve")
            }
            _ if situation.chosen_over_threshold => stay("since you chose it over its threshold"),
            _ if !self.is_early() && !self.is_on_reserve() && here.over(auto).all(resets_soon) => {
                stay("since the reset is near")
            }
            _ if self.is_cooling_down() => stay("so soon after a switch"),
            _ => Ok(Urgency::Threshold),
        }
    }

    /// If a limit could not be recorded the account seems to have room, and would be tried in a
    /// tight loop. So a retry needs a reset since the last one, or else waits out the cooldown.
    fn may_try_again(&self) -> bool {
        let mut tracks = self.situation.current.usage.tracks();
        let mut has_reset = |since| tracks.any(|(_, track)| track.has_reset(since, self.now));
        !self.is_cooling_down() || self.situation.last_switch.is_some_and(&mut has_reset)
    }

    /// Of the first `candidates`, those whose figures are too old to trust.
    fn stale<'a>(
        &self,
        candidates: impl Iterator<Item = &'a Candidate>,
        fresh_for: SignedDuration,
    ) -> Vec<AccountId> {
        let is_old = |at: Timestamp| self.now.duration_since(at) > fresh_for;
        candidates
            .take(MOST_REFRESHED)
            .filter(|it| !self.situation.refreshed && it.may_poll)
            .filter(|it| it.usage.seen_at().is_none_or(is_old))
            .map(|it| it.account.id.clone())
            .collect()
    }
}
