//! One week under one policy, minute by minute.

use switch_usage::Resend;

use crate::account::Account;
use crate::forecasts::Forecasts;
use crate::policies::{Policy, Question};
use crate::workload::{DAY, Script, Shift, WEEK, Week};

// Prices, in input tokens: those of the API with its one-hour cache.
const CACHE_WRITE: f64 = 2.0;
const OUTPUT: f64 = 5.0;
const CACHE_LASTS: i64 = 60;

// A minute of work is two requests, which add this much to the context and write this much.
const REQUESTS: f64 = 2.0;
const ADDED: f64 = 2_000.0;
const WRITTEN: f64 = 700.0;

// In tokens: a new conversation, one that begins with a summary, and the summary itself.
const EMPTY: f64 = 20_000.0;
const SUMMARISED: f64 = 35_000.0;
const SUMMARY: f64 = 3_000.0;
/// The minutes that a summary takes, and finding the way back into the task.
const SUMMARY_TAKES: i64 = 3;

const POLL_EVERY: i64 = 10;
const FRESH_FOR: i64 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// Minutes of work that were finished.
    pub(crate) work: f64,
    /// Tokens that were cached, and that a move sent again.
    pub(crate) resent: f64,
    /// Tokens that were sent again for any reason, a cache that had expired included.
    pub(crate) uncached: f64,
    pub(crate) moves: f64,
}

/// A running `claude`.
struct Terminal<'a> {
    shift: &'a Shift,
    script: &'a Script,
    on: usize,
    turn: usize,
    /// The minutes of that turn that are done.
    done: u32,
    busy_from: i64,
    context: f64,
    /// Where and when it was last sent.
    cached: Option<(usize, i64)>,
    last_switch: Option<i64>,
}

pub(crate) struct World<'a> {
    policy: Policy,
    /// The context manager is on.
    hands_off: bool,
    cache_read: f64,
    accounts: Vec<Account>,
    terminals: Vec<Terminal<'a>>,
    outcome: Outcome,
    now: i64,
}

impl<'a> World<'a> {
    pub(crate) fn run(
        week: &'a Week,
        policy: Policy,
        hands_off: bool,
        mut forecasts: Option<&mut Forecasts>,
    ) -> Outcome {
        let accounts = week.plans.iter().enumerate().map(|(index, &it)| Account::new(index, it));
        let (accounts, outcome) = (accounts.collect(), Outcome::default());
        let mut world = Self {
            policy,
            hands_off,
            cache_read: week.cache_read,
            accounts,
            terminals: Vec::new(),
            outcome,
            now: 0,
        };
        // The last night's runs end on the morning after the week.
        for now in 0..WEEK + DAY / 2 {
            world.now = now;
            world.minute(&week.scripts);
            forecasts.iter_mut().for_each(|it| it.watch(&world.accounts, now));
        }
        world.outcome
    }

    fn minute(&mut self, scripts: &'a [Script]) {
        let now = self.now;
        self.terminals.retain(|it| now < it.shift.end);
        for account in &mut self.accounts {
            account.pass_time(now);
            if !self.terminals.is_empty() && now - account.heard_at >= POLL_EVERY {
                account.hear(now);
            }
        }
        for script in scripts {
            for shift in script.shifts.iter().filter(|shift| shift.start == now) {
                self.count(None);
                self.terminals.push(Terminal {
                    shift,
                    script,
                    on: self.policy.start(&self.accounts, now),
                    turn: 0,
                    done: 0,
                    busy_from: now,
                    context: EMPTY,
                    cached: None,
                    last_switch: None,
                });
            }
        }
        (0..self.terminals.len()).for_each(|index| self.step(index));
    }

    /// Counts the terminals on each account, less the one that asks.
    fn count(&mut self, asker: Option<usize>) {
        for (on, account) in self.accounts.iter_mut().enumerate() {
            let all = self.terminals.iter().enumerate();
            account.known.conversations =
                all.filter(|it| Some(it.0) != asker && it.1.on == on).count();
        }
    }

    fn step(&mut self, index: usize) {
        let (now, it) = (self.now, &mut self.terminals[index]);
        let Some(&turn) = it.shift.turns.get(it.turn) else { return };
        if now < it.busy_from {
            if it.cached.is_some_and(|(_, at)| now - at == CACHE_LASTS)
                && self.policy.sees_free_moments()
            {
                self.ask(index, false);
            }
            return;
        }
        if let Policy::Free(order) = self.policy {
            it.on = order.first(&self.accounts, now).unwrap_or(it.on);
            it.cached = it.cached.map(|(_, at)| (it.on, at));
        }
        if !self.accounts[it.on].has_room() {
            self.accounts[it.on].hear(now);
            // While all seem spent no policy has a choice, and asking is what takes the time.
            if self.accounts.iter().any(|account| !account.seems(now).contains(&100)) {
                self.ask(index, true);
            }
        }
        if !self.accounts[self.terminals[index].on].has_room() {
            return;
        }

        self.send(index, REQUESTS, WRITTEN, self.terminals[index].script.agents);
        self.outcome.work += 1.0;
        let it = &mut self.terminals[index];
        (it.context, it.done) = (it.context + ADDED, it.done + 1);
        if it.context >= it.script.window * if self.hands_off { 0.8 } else { 1.0 } {
            self.summarise(index);
        }
        let it = &mut self.terminals[index];
        if it.done == turn.length {
            (it.turn, it.done, it.busy_from) =
                (it.turn + 1, 0, it.busy_from.max(now + 1) + turn.pause);
            self.ask(index, false);
            if turn.clears {
                (self.terminals[index].context, self.terminals[index].cached) = (EMPTY, None);
                if self.policy.sees_free_moments() {
                    self.ask(index, false);
                }
            }
        }
    }

    fn send(&mut self, index: usize, requests: f64, written: f64, agents: f64) {
        let (now, it) = (self.now, &mut self.terminals[index]);
        let warm_on = it.cached.filter(|(_, at)| now - at < CACHE_LASTS).map(|(on, _)| on);
        let each = it.context * self.cache_read * requests + ADDED * CACHE_WRITE + written * OUTPUT;
        let mut cost = each * agents;
        if warm_on != Some(it.on) {
            cost += it.context * (CACHE_WRITE - self.cache_read);
            self.outcome.uncached += it.cached.map_or(0.0, |_| it.context);
            self.outcome.resent += warm_on.map_or(0.0, |_| it.context);
        }
        it.cached = Some((it.on, now));
        self.accounts[it.on].charge(cost, now);
        self.accounts[it.on].hear(now);
    }

    /// Compacts or hands off. The first request after it is paid for in full wherever it goes.
    fn summarise(&mut self, index: usize) {
        self.send(index, 1.0, SUMMARY, 1.0);
        let it = &mut self.terminals[index];
        (it.context, it.cached) = (SUMMARISED, None);
        it.busy_from = it.busy_from.max(self.now + SUMMARY_TAKES);
    }

    fn ask(&mut self, index: usize, at_limit: bool) {
        self.count(Some(index));
        let (now, it) = (self.now, &self.terminals[index]);
        let is_cold = it.cached.is_none_or(|(_, at)| now - at >= CACHE_LASTS);
        let is_free = is_cold && (at_limit || self.policy.sees_free_moments());
        let question = Question {
            on: it.on,
            at_limit,
            last_switch: it.last_switch,
            resend: Resend::new(it.context as u64, is_free),
            may_hand_off: self.hands_off,
            now,
        };
        if self.policy.ask(&self.accounts, question).is_none() {
            return;
        }
        // Old figures are refreshed before a move rests on them.
        self.accounts
            .iter_mut()
            .filter(|it| now - it.heard_at > FRESH_FOR)
            .for_each(|it| it.hear(now));
        let Some(planned) = self.policy.ask(&self.accounts, question) else { return };
        if planned.hand_off_first {
            self.summarise(index);
        }
        (self.terminals[index].on, self.terminals[index].last_switch) = (planned.to, Some(now));
        self.outcome.moves += 1.0;
    }
}
