//! When a whole pool runs out, if its work moves to wherever there is room.

use jiff::Timestamp;
use switch_registry::{Role, Standing};

use super::{after, hours};
use crate::room::is_same_login;
use crate::{Candidate, LimitKind};

/// When none of `pool` has room, at the pace of them all together. `None` means not before each
/// has reset. An account that is never chosen counts only if the pool has no other.
pub fn pool_runs_out_at(pool: &[Candidate], now: Timestamp) -> Option<Timestamp> {
    let has_others = pool.iter().any(|it| it.account.auto.role != Role::Never);
    let mut members: Vec<&Candidate> = Vec::new();
    for it in pool.iter().filter(|it| it.standing == Standing::SignedIn) {
        let is_twin = members.iter().any(|other| is_same_login(&it.account, &other.account));
        if !is_twin && (it.account.auto.role != Role::Never || !has_others) {
            members.push(it);
        }
    }
    let kinds = [LimitKind::FiveHour, LimitKind::SevenDay];
    kinds.iter().filter_map(|kind| runs_out_at(&members, kind, now)).min()
}

/// What is left of one account's limit, in points of a Pro plan's.
struct Stock {
    room: f64,
    full: f64,
    resets_at: Option<Timestamp>,
}

fn runs_out_at(members: &[&Candidate], kind: &LimitKind, now: Timestamp) -> Option<Timestamp> {
    let (mut stocks, mut pace) = (Vec::new(), 0.0);
    for member in members {
        let Some(forecast) = member.usage.forecast(kind, now) else {
            // The work can go where this limit does not exist.
            if member.usage.lacks(kind) && member.usage.spent_limit(None, now).is_none() {
                return None;
            }
            continue;
        };
        let size = member.size_of(kind);
        pace += forecast.pace * size;
        let (room, resets_at) = match member.usage.spent_limit(None, now) {
            // Room in one limit is of no use while the other is spent.
            Some(spent) if spent.kind == *kind || *kind == LimitKind::FiveHour => {
                (0.0, spent.resets_at)
            }
            _ => (100.0 - forecast.window.percent.get(), forecast.window.resets_at),
        };
        stocks.push(Stock { room: room * size, full: 100.0 * size, resets_at });
    }
    // What resets first is used first.
    stocks.sort_by_key(|stock| stock.resets_at.unwrap_or(Timestamp::MAX));
    let mut from = now;
    for next in 0..stocks.len() {
        let room: f64 = stocks.iter().map(|stock| stock.room).sum();
        if room <= 0.0 {
            return after(from, 0.0);
        }
        // The pace of the last hour says nothing of next week.
        let until = stocks[next].resets_at?.min(now + crate::usage::length(kind));
        let mut need = pace * hours(from, until);
        if need > room {
            return after(from, room / pace);
        }
        let (renewed, waiting) = stocks.split_at_mut(next);
        for stock in waiting.iter_mut().chain(renewed) {
            let taken = need.min(stock.room);
            (stock.room, need) = (stock.room - taken, need - taken);
        }
        (stocks[next].room, from) = (stocks[next].full, until);
    }
    None
}
