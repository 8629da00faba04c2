//! The rule, and what it is compared with.

use std::time::Duration;

use switch_registry::config::Auto;
use switch_usage::{Resend, Situation, Verdict, best, decide};

use crate::account::{Account, time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy {
    Never,
    /// The next account with room, at a hard limit.
    Next,
    /// At a threshold, the account whose tightest limit is the least used.
    Headroom,
    /// The same, with its room divided by its conversations plus one.
    Divided,
    /// The rule of version 0.1.0.
    Release,
    /// The real rule, which can be denied one thing.
    Rule(Option<Part>),
    /// Each request goes to the first account in this order that truly has room, for nothing.
    Free(Order),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Start,
    Counts,
    Sizes,
    Price,
    Early,
    NearReset,
    Handoff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    WeeklyReset,
    SessionReset,
    /// Most sessions' worth of weekly room for each hour until it expires.
    Pressure,
}

/// What a policy may know of a conversation.
#[derive(Clone, Copy)]
pub(crate) struct Question {
    pub(crate) on: usize,
    pub(crate) at_limit: bool,
    pub(crate) last_switch: Option<i64>,
    pub(crate) resend: Resend,
    pub(crate) may_hand_off: bool,
    pub(crate) now: i64,
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub(crate) to: usize,
    pub(crate) hand_off_first: bool,
}

impl Order {
    pub(crate) fn first(self, accounts: &[Account], now: i64) -> Option<usize> {
        let key = |it: &Account| {
            let [session, week] = it.resets.map(|at| at.map_or(0.0, |at| (at - now) as f64));
            match self {
                // What has no session to lose is kept for last.
                Self::SessionReset if !it.has_limit(0) => f64::MAX,
                // A window that has not begun is begun first, so that it resets sooner.
                _ if session == 0.0 && it.has_limit(0) => f64::MIN,
                Self::WeeklyReset => week,
                Self::SessionReset => session,
                Self::Pressure => -it.room(1) / it.plan.limits[0].min(it.plan.limits[1]) / week,
            }
        };
        let open = accounts.iter().enumerate().filter(|(_, it)| it.has_room());
        open.min_by(|one, other| key(one.1).total_cmp(&key(other.1))).map(|it| it.0)
    }
}

impl Policy {
    /// Whether it is asked when a conversation is cleared or its cache expires.
    pub(crate) fn sees_free_moments(self) -> bool {
        matches!(self, Self::Rule(without) if without != Some(Part::Early))
    }

    /// The account that a plain `claude` starts on.
    pub(crate) fn start(self, accounts: &[Account], now: i64) -> usize {
        let Self::Rule(without) = self else { return 0 };
        let auto = settings(without);
        let situation = situation(accounts, 0, without);
        let leaves = without != Some(Part::Start) && situation.is_over_threshold(&auto, time(now));
        let chosen = best(&situation, &auto, time(now)).filter(|_| leaves);
        accounts.iter().position(|it| Some(&it.known.account) == chosen).unwrap_or(0)
    }

    pub(crate) fn ask(self, accounts: &[Account], question: Question) -> Option<Move> {
        let Question { on, at_limit, now, .. } = question;
        let used = |index: usize| accounts[index].seems(now);
        let room = |index: usize| 100 - used(index)[0].max(used(index)[1]);
        let is_over = |index: usize| used(index)[0] >= 90 || used(index)[1] >= 98;
        let others = (1..accounts.len()).map(|step| (on + step) % accounts.len());
        let mut open = others.filter(|&it| room(it) > 0 && (at_limit || !is_over(it)));
        let leaves = at_limit || is_over(on);
        let to = match self {
            Self::Never | Self::Free(_) => None,
            Self::Next => open.next().filter(|_| at_limit),
            Self::Headroom => open.max_by_key(|&it| room(it)).filter(|_| leaves),
            Self::Divided => {
                let share =
                    |it| usize::from(room(it)) * 1000 / (accounts[it].known.conversations + 1);
                open.max_by_key(|&it| share(it)).filter(|_| leaves)
            }
            Self::Release => {
                let over = || (0..2).filter(|&limit| used(on)[limit] >= [90, 98][limit]);
                let is_urgent = at_limit || room(on) == 0;
                let is_near =
                    |limit: usize| accounts[on].resets[limit].is_some_and(|at| at - now <= 10);
                let stays =
                    over().all(is_near) || question.last_switch.is_some_and(|at| now - at < 5);
                let has_margin =
                    |&it: &usize| over().all(|limit| used(it)[limit] + 5 <= used(on)[limit]);
                let rank = |&it: &usize| match used(it)[0] {
                    _ if is_over(it) => (2, None, 100 - room(it)),
                    session @ ..70 => (0, accounts[it].resets[1], session),
                    session => (1, None, session),
                };
                let all = (0..accounts.len()).filter(|&it| it != on && room(it) > 0);
                all.filter(|it| is_urgent || (!stays && !is_over(*it) && has_margin(it)))
                    .min_by_key(rank)
            }
            Self::Rule(without) => return ask_the_rule(accounts, question, without),
        };
        to.map(|to| Move { to, hand_off_first: false })
    }
}

fn settings(without: Option<Part>) -> Auto {
    let mut auto = Auto::default();
    if without == Some(Part::NearReset) {
        auto.near_reset_seconds = Duration::ZERO;
    }
    auto
}

fn situation(accounts: &[Account], on: usize, without: Option<Part>) -> Situation {
    let mut all: Vec<_> = accounts.iter().map(|it| it.known.clone()).collect();
    for candidate in &mut all {
        match without {
            Some(Part::Counts) => candidate.conversations = 0,
            Some(Part::Sizes) => {
                candidate.size = 5.0;
                candidate.week_size = None;
            }
            _ => {}
        }
    }
    Situation::new(all.remove(on), all)
}

fn ask_the_rule(accounts: &[Account], question: Question, without: Option<Part>) -> Option<Move> {
    let mut situation = situation(accounts, question.on, without);
    situation.at_limit = question.at_limit;
    situation.last_switch = question.last_switch.map(time);
    situation.may_hand_off = question.may_hand_off && without != Some(Part::Handoff);
    situation.resend =
        Some(question.resend).filter(|it| it.is_free || without != Some(Part::Price));
    let decision = decide(&situation, &settings(without), time(question.now));
    let Verdict::Move { to, .. } = decision.verdict else { return None };
    let to = accounts.iter().position(|it| it.known.account.id == to)?;
    Some(Move { to, hand_off_first: decision.hand_off_first })
}
