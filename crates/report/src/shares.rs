//! Shares of a limit: each account's own figures, fitted to the tokens that it sent.

mod fit;
mod steps;

use std::io;
use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_claude::records::Tokens;
use switch_files::Lock;
use switch_registry::{AccountId, StateDir};
use switch_usage::{Mark, Rate};

use self::fit::{Fit, Limit};
use self::steps::Gathering;
pub(crate) use self::steps::Load;
use crate::charges::{Charge, Charges};
use crate::seats::Seats;
use crate::senders::Senders;
use crate::store::{Store, Time};

const FILE: &str = "shares.json";

/// Plans change, so older figures are left out of a fit.
const REACH: Time = 28 * 86_400_000;

/// A figure can be heard before its request has a line.
const SETTLING: Time = 60_000;

/// A fit to this many marks gains little from the next, and is made again only after a while.
const MANY_MARKS: usize = 300;
const REFIT_INTERVAL: Time = 10 * 60_000;

/// A share is told if its standard error is under this part of it, or under this many points.
const SURE: (f64, f64) = (0.05, 0.005);

/// The price of a move is otherwise a guess, so less will do for it.
const SURE_ENOUGH_TO_PRICE: f64 = 0.15;

/// Figures come in whole points, so less than this may be rounding.
const LEAST_ELSEWHERE: f64 = 2.0;

/// All that has been learnt of one account.
#[derive(Serialize, Deserialize)]
struct Learnt {
    account: AccountId,
    at: Time,
    /// The time of the last mark that it has taken in.
    last_mark: Time,
    /// The account had another plan before this time.
    since: Time,
    fit: Option<Fit>,
    /// When a limit was spent, so that credits paid for any request. Oldest first.
    spent: Vec<Range<Time>>,
    /// Steps of the weekly figure that no transcript explains, in points.
    elsewhere: Vec<(Time, f64)>,
}

/// What has been learnt, for each sender.
pub(crate) struct Shares(Vec<Option<Learnt>>);

impl Shares {
    pub(crate) fn load(store: &Store, seats: &Seats) -> io::Result<Self> {
        let bytes = switch_files::read_at_most(&store.path(FILE), 64 << 20)?.unwrap_or_default();
        let mut shares = Self(seats.senders.iter().map(|_| None).collect());
        // What is damaged is learnt again.
        for learnt in serde_json::from_slice::<Vec<Learnt>>(&bytes).unwrap_or_default() {
            if let Some(sender) = seats.sender_of(&learnt.account) {
                shares.0[sender] = Some(learnt);
            }
        }
        Ok(shares)
    }

    /// Adds to `load` what `charge` took of its account's limits, or empties it if that is unknown.
    pub(crate) fn add(&self, charge: &Charge<'_>, load: &mut Option<Load>) {
        let request = charge.request;
        let learnt = charge.sent.by.and_then(|sender| self.0[sender].as_ref());
        let Some(learnt) = learnt.filter(|it| it.fit.is_some() && it.since <= request.at) else {
            return *load = None;
        };
        let spent = learnt.spent.get(learnt.spent.partition_point(|it| it.end <= request.at));
        if let Some(load) = load
            && charge.is_on_plan()
            && spent.is_none_or(|it| request.at < it.start)
        {
            load.add(request.model, request.tokens);
        }
    }

    /// The percentage of a sender's week that `load` is, if there is enough evidence.
    pub(crate) fn of_week(&self, sender: usize, load: &Load) -> Option<f64> {
        let (percent, error) = self.0[sender].as_ref()?.fit.as_ref()?.percent(Limit::Week, load)?;
        (error <= (percent * SURE.0).max(SURE.1)).then_some(percent)
    }

    /// The percentage of a sender's week that went elsewhere in `times`, if any did.
    pub(crate) fn elsewhere(&self, sender: usize, times: &Range<Time>) -> Option<f64> {
        let steps = self.0[sender].as_ref()?.elsewhere.iter().filter(|(at, _)| times.contains(at));
        Some(steps.map(|(_, points)| points).sum()).filter(|points| *points >= LEAST_ELSEWHERE)
    }
}

/// Fits each account whose figures have moved.
pub(crate) fn learn(state: &StateDir, store: &Store, _: &Lock, seats: &Seats) -> io::Result<()> {
    let (mut shares, now) = (Shares::load(store, seats)?, Timestamp::now().as_millisecond());
    let mut gatherings = Vec::new();
    for (index, sender) in seats.senders.iter().enumerate() {
        let marks = Mark::load(state, &sender.id)?;
        gatherings.push(due(marks, shares.0[index].as_ref(), seats.same_plan_since(index), now));
    }
    let Some(from) = gatherings.iter().flatten().map(|it| it.times().start).min() else {
        return Ok(());
    };
    let mut senders = Senders::new(state, store, seats)?;
    senders.read_journal(drop)?;
    Charges::new(store, senders)?.each(
        &(from..Time::MAX),
        |_| true,
        |charge| {
            if let Some(gathering) = charge.sent.by.and_then(|sender| gatherings[sender].as_mut())
                && charge.is_on_plan()
            {
                gathering.add(charge.request);
            }
        },
    )?;

    let models = store.models()?;
    for (index, gathering) in gatherings.into_iter().enumerate() {
        let Some(gathering) = gathering else { continue };
        let (account, times) = (seats.senders[index].id.clone(), gathering.times());
        let steps = gathering.finish();
        let (fit, elsewhere) = Fit::to(&steps).unzip();
        let (mut spent, mut earlier) =
            shares.0[index].take().map(|it| (it.spent, it.elsewhere)).unwrap_or_default();
        spent.retain(|it| it.start < times.start);
        spent.extend(steps::spent(&steps));
        earlier.retain(|(at, _)| *at <= times.start);
        earlier.extend(elsewhere.into_iter().flatten());
        let rate = |(fit, model): (&Fit, u32)| Some(rate(fit, model, models.get(&model)?));
        let rates = fit.iter().flat_map(|fit| fit.models().map(move |model| (fit, model)));
        let rates = rates.filter_map(rate).filter(|it| it.five_hour.or(it.week).is_some());
        switch_usage::record_rates(state, &account, rates.collect())?;
        let since = seats.same_plan_since(index);
        shares.0[index] = Some(Learnt {
            account,
            at: now,
            last_mark: times.end,
            since,
            fit,
            spent,
            elsewhere: earlier,
        });
    }
    let all: Vec<_> = shares.0.iter().flatten().collect();
    switch_files::write(&store.path(FILE), &serde_json::to_vec(&all)?)
}

/// The marks to fit, if it is time to.
fn due(mut marks: Vec<Mark>, learnt: Option<&Learnt>, since: Time, now: Time) -> Option<Gathering> {
    let last = marks.last()?.at.as_millisecond();
    let is_recent =
        |it: &Learnt| marks.len() >= MANY_MARKS && (it.at..it.at + REFIT_INTERVAL).contains(&now);
    let is_current = |it: &Learnt| it.last_mark >= last && it.at > last + SETTLING;
    if learnt.is_some_and(|it| it.since == since && (is_current(it) || is_recent(it))) {
        return None;
    }
    // With no mark since a change of plan, the last one alone makes an empty fit.
    marks.retain(|mark| mark.at.as_millisecond() >= since.max(last - REACH).min(last));
    Some(Gathering::new(marks))
}

fn rate(fit: &Fit, model: u32, name: &str) -> Rate {
    const TOKENS: u64 = 1_000_000;
    let mut load = Load::default();
    load.add(model, Tokens { cache_write: TOKENS, ..Tokens::default() });
    let of = |limit| {
        let (percent, error) = fit.percent(limit, &load)?;
        (error <= percent * SURE_ENOUGH_TO_PRICE).then(|| ((TOKENS as f64 / percent) as u64).max(1))
    };
    Rate::new(name.to_owned(), of(Limit::FiveHour), of(Limit::Week))
}
