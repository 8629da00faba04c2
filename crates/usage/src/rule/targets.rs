//! Where a conversation may go, and in which order.

use jiff::Timestamp;
use switch_registry::config::Auto;
use switch_registry::{AccountName, Percent, Standing};

use super::Figures;
use crate::room::is_same_login;
use crate::situation::Candidate;
use crate::{LimitKind, Situation};

/// How good a target is. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// Its weekly allowance is the first to expire unused.
    Preferred {
        weekly_reset: Timestamp,
        five_hour: Percent,
    },
    Usable {
        five_hour: Percent,
    },
    /// Over a threshold, but not spent.
    LastResort {
        tightest: Percent,
    },
    Unknown,
}

#[derive(Debug)]
pub(super) struct Target<'a> {
    pub(super) candidate: &'a Candidate,
    pub(super) figures: Figures,
    pub(super) rank: Rank,
}

#[derive(Debug, Default)]
pub(super) struct Targets<'a> {
    /// Those with room, the best first.
    pub(super) ranked: Vec<Target<'a>>,
    /// Those that would do but are spent, each with the time when it has room again.
    pub(super) spent: Vec<(&'a AccountName, Option<Timestamp>)>,
    pub(super) losers: Vec<(AccountName, String)>,
}

impl<'a> Targets<'a> {
    pub(super) fn of(situation: &'a Situation, auto: &Auto, now: Timestamp) -> Self {
        let mut targets = Self::default();
        for candidate in &situation.others {
            let (name, figures) = (&candidate.account.name, Figures::of(candidate, situation, now));
            if let Some(why) = objection(candidate, situation) {
                targets.losers.push((name.clone(), why));
            } else if let Some(spent) = figures.spent() {
                targets.spent.push((name, spent.window.resets_at));
                targets.losers.push((name.clone(), format!("spent: {}", spent.describe(now))));
            } else {
                targets.ranked.push(Target { candidate, rank: rank(&figures, auto), figures });
            }
        }
        targets.ranked.sort_by_key(|target| target.rank);
        targets
    }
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

fn rank(figures: &Figures, auto: &Auto) -> Rank {
    let five_hour = figures.get(&LimitKind::FiveHour).map(|window| window.percent);
    match (five_hour, figures.tightest()) {
        (_, Some(tightest)) if figures.over(auto).next().is_some() => Rank::LastResort { tightest },
        (Some(five_hour), _) if five_hour < auto.prefer_threshold => {
            let reset = figures.get(&LimitKind::SevenDay).and_then(|week| week.resets_at);
            Rank::Preferred { weekly_reset: reset.unwrap_or(Timestamp::MAX), five_hour }
        }
        (Some(five_hour), _) => Rank::Usable { five_hour },
        (None, _) => Rank::Unknown,
    }
}

impl Target<'_> {
    /// Why it is not worth a switch before a hard limit, from an account that stands at `here`.
    pub(super) fn shortfall(&self, here: &Figures, auto: &Auto, now: Timestamp) -> Option<String> {
        if let Some(over) = self.figures.over(auto).next() {
            return Some(format!("over its threshold: {}", over.describe(now)));
        }
        if self.rank == Rank::Unknown {
            return Some("usage unknown".to_owned());
        }
        here.over(auto).find_map(|ours| {
            let theirs = self.figures.get(&ours.kind)?.percent;
            (theirs.get() + auto.margin.get() > ours.window.percent.get())
                .then(|| format!("at {theirs}, within the margin of {} points", auto.margin.get()))
        })
    }

    /// Why it comes after `winner`.
    pub(super) fn behind(&self, winner: &Self, now: Timestamp) -> String {
        let why = match (self.rank, winner.rank) {
            (Rank::Unknown, _) => return "usage unknown".to_owned(),
            (Rank::Preferred { weekly_reset, .. }, Rank::Preferred { weekly_reset: first, .. })
                if weekly_reset > first =>
            {
                "its week resets later"
            }
            (ours, theirs) if ours == theirs => "no better",
            _ => "less room",
        };
        format!("{why}: {}", self.figures.describe(now))
    }
}
