//! How well forecasts say when a limit runs out.

use crate::account::{Account, KINDS, time};

/// What became of the forecasts for one kind of limit.
#[derive(Default)]
struct Score {
    /// How far out, in minutes, each was that rightly said "before its reset".
    errors: Vec<i64>,
    false_alarms: usize,
    missed: usize,
    rightly_quiet: usize,
}

/// A forecast whose window has neither reset nor run out.
struct Open {
    account: usize,
    limit: usize,
    resets: Option<i64>,
    runs_out: Option<i64>,
}

#[derive(Default)]
pub(crate) struct Forecasts {
    open: Vec<Open>,
    scores: [Score; 2],
}

impl Forecasts {
    /// Settles the forecasts that can be, and each half hour makes one for each window in use.
    pub(crate) fn watch(&mut self, accounts: &[Account], now: i64) {
        if now == 0 {
            self.open.clear();
        }
        self.open.retain(|it| {
            let (account, score) = (&accounts[it.account], &mut self.scores[it.limit]);
            match (
                account.resets[it.limit] != it.resets,
                account.room(it.limit) <= 0.0,
                it.runs_out,
            ) {
                (true, _, Some(_)) => score.false_alarms += 1,
                (true, _, None) => score.rightly_quiet += 1,
                (false, true, Some(at)) => score.errors.push((at - now).abs()),
                (false, true, None) => score.missed += 1,
                (false, false, _) => return true,
            }
            false
        });
        let is_running = |it: &Account| it.resets[0].is_some() || !it.has_limit(0);
        let in_use = |it: &(_, &Account)| now % 30 == 0 && it.1.has_room() && is_running(it.1);
        for (index, account) in accounts.iter().enumerate().filter(in_use) {
            for (limit, kind) in KINDS.iter().enumerate().filter(|it| account.has_limit(it.0)) {
                let at =
                    account.known.usage.forecast(kind, time(now)).and_then(|it| it.runs_out_at());
                let (resets, runs_out) = (account.resets[limit], at.map(|at| at.as_second() / 60));
                self.open.push(Open { account: index, limit, resets, runs_out });
            }
        }
    }

    /// A row of the table for each limit.
    pub(crate) fn rows(mut self, policy: &str) -> String {
        let row = |(score, limit): (&mut Score, &str)| {
            score.errors.sort_unstable();
            let right = score.errors.len();
            let share = |wrong: usize| 100.0 * right as f64 / (right + wrong) as f64;
            format!(
                "| {limit}, {policy} | {} | {:.0}% | {:.0}% | {} min |\n",
                right + score.false_alarms + score.missed + score.rightly_quiet,
                share(score.false_alarms),
                share(score.missed),
                score.errors.get(right / 2).copied().unwrap_or_default(),
            )
        };
        self.scores.iter_mut().zip(["Five-hour", "Weekly"]).map(row).collect()
    }
}
