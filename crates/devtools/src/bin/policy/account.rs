//! An account as the service counts it, and as switchctl last heard of it.

use jiff::Timestamp;
use switch_registry::{ConfigDir, Login, Percent, Registry, Standing};
use switch_usage::{Candidate, LimitKind, Usage, Window};

use crate::workload::{Plan, WEEK};

pub(crate) const KINDS: [LimitKind; 2] = [LimitKind::FiveHour, LimitKind::SevenDay];

pub(crate) fn time(minute: i64) -> Timestamp {
    Timestamp::from_second(minute * 60).expect("a minute of one week")
}

/// Pairs hold the five-hour limit and then the weekly one.
pub(crate) struct Account {
    pub(crate) plan: Plan,
    used: [f64; 2],
    /// A five-hour window begins with its first request.
    pub(crate) resets: [Option<i64>; 2],
    /// What the rule is given.
    pub(crate) known: Candidate,
    /// The whole percentages in `known`, and their resets.
    heard: [(u8, Option<i64>); 2],
    pub(crate) heard_at: i64,
}

impl Account {
    pub(crate) fn new(index: usize, plan: Plan) -> Self {
        let (mut registry, name) = (Registry::default(), format!("a{index}"));
        let account = registry.add(name.parse().expect("a name"), ConfigDir::Default);
        let account = account.expect("an empty registry");
        account.owner = Some(Login::new(Some(name), None, None, None));
        let mut known = Candidate::new(account.clone(), Standing::SignedIn, Usage::default());
        known.size = plan.size;
        known.week_size = Some(plan.week_size);
        let (used, resets) = ([0.0, plan.used * plan.limits[1]], [None, Some(plan.weekly_reset)]);
        let mut account =
            Self { plan, used, resets, known, heard: [(u8::MAX, None); 2], heard_at: 0 };
        account.hear(0);
        account
    }

    pub(crate) fn pass_time(&mut self, now: i64) {
        for (limit, next) in [None, Some(now + WEEK)].into_iter().enumerate() {
            if self.resets[limit] == Some(now) {
                (self.used[limit], self.resets[limit]) = (0.0, next);
            }
        }
    }

    pub(crate) fn has_limit(&self, limit: usize) -> bool {
        self.plan.limits[limit].is_finite()
    }

    pub(crate) fn room(&self, limit: usize) -> f64 {
        self.plan.limits[limit] - self.used[limit]
    }

    pub(crate) fn has_room(&self) -> bool {
        self.room(0) > 0.0 && self.room(1) > 0.0
    }

    pub(crate) fn charge(&mut self, tokens: f64, now: i64) {
        if self.has_limit(0) {
            self.resets[0].get_or_insert(now + 300);
        }
        self.used = self.used.map(|used| used + tokens);
    }

    /// Brings the known figures up to date.
    pub(crate) fn hear(&mut self, now: i64) {
        for (limit, kind) in KINDS.iter().enumerate() {
            let used = (self.used[limit] / self.plan.limits[limit] * 100.0).min(100.0) as u8;
            let news = (used, self.resets[limit]);
            if std::mem::replace(&mut self.heard[limit], news) != news && self.has_limit(limit) {
                let window = Window::new(Percent::whole(used), news.1.map(time));
                self.known.usage =
                    std::mem::take(&mut self.known.usage).with(kind, window, time(now));
            }
        }
        self.heard_at = now;
    }

    /// The known use of each limit.
    pub(crate) fn seems(&self, now: i64) -> [u8; 2] {
        self.heard.map(|(used, reset)| if reset.is_some_and(|at| at > now) { used } else { 0 })
    }
}
