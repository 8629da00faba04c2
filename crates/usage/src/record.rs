//! Adding new figures to the cache. Claude's figures have been absurd, and are checked here.

use std::hash::Hash;
use std::io;

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use switch_claude::query::UsageReport;
use switch_claude::statusline::{Input, RateLimit, RateLimits};
use switch_registry::{AccountId, Percent, StateDir};

use crate::cache::{self, Cache, Heard, Warned};
use crate::track::{Reading, Refusal, Source, Track, is_same_reset};
use crate::usage::length;
use crate::{Limit, LimitKind, Usage, Window};

const SHARED: [LimitKind; 2] = [LimitKind::FiveHour, LimitKind::SevenDay];

/// More conversations than anybody has open on one account.
const MOST_HEARD: usize = 64;

/// How far a clock may be wrong before we stop believing times that it disagrees with.
const SKEW: SignedDuration = SignedDuration::from_hours(24);

/// How long a limit error counts if nothing says when its window ends.
const UNDATED_REFUSAL: SignedDuration = SignedDuration::from_mins(30);

const WARN_AT: [u8; 2] = [97, 90];

/// The last reply can take an account a little past its limit. Anything more is not a percentage.
fn believable(used: f64) -> Option<Percent> {
    Percent::new(if (100.0..=110.0).contains(&used) { 100.0 } else { used })
}

/// A reset far in the future would win over every true one.
fn is_believable_reset(at: Timestamp, kind: &LimitKind, now: Timestamp) -> bool {
    at.duration_since(now) <= length(kind) + SKEW
}

fn track<'a>(usage: &'a mut Usage, kind: &LimitKind, now: Timestamp) -> Option<&'a mut Track> {
    let track = usage.track_mut(kind)?;
    // Stamps from before the clock was set back would outrank all news until it caught up.
    if track.seen_at().is_some_and(|at| at.duration_since(now) > SignedDuration::from_mins(10)) {
        *track = Track::default();
    }
    Some(track)
}

fn add(
    usage: &mut Usage,
    kind: &LimitKind,
    source: Source,
    (at, used, resets_at): (Timestamp, f64, Option<Timestamp>),
    now: Timestamp,
) {
    let resets_at = resets_at.filter(|&reset| is_believable_reset(reset, kind, at));
    if let Some(percent) = believable(used)
        && let Some(track) = track(usage, kind, now)
    {
        track.add(source, Reading(at, percent), resets_at);
    }
}

fn add_report(usage: &mut Usage, kind: &LimitKind, limit: RateLimit, at: Timestamp) {
    let resets_at = limit.resets_at.and_then(|at| Timestamp::from_second(at as i64).ok());
    add(usage, kind, Source::Report, (at, limit.used_percentage, resets_at), at);
}

fn hash(value: impl Hash) -> u32 {
    switch_files::stable_hash(value) as u32
}

/// Figures, with what tells a repeat of them from news.
#[derive(Clone, Copy)]
struct Said {
    conversation: u32,
    /// Anything that changes with each reply, if there is such a thing.
    replies: Option<f64>,
    limits: RateLimits,
}

/// Takes in what a conversation has not said before. Returns true if there was any.
fn hear(cache: &mut Cache, said: Said, now: Timestamp) -> bool {
    let Said { conversation, replies, limits } = said;
    let limits = [limits.five_hour, limits.seven_day];
    let words = limits.map(|limit| {
        let said = [replies, limit.map(|it| it.used_percentage), limit.and_then(|it| it.resets_at)];
        hash(said.map(|number| number.map(f64::to_bits)))
    });
    let before = cache.heard.iter().find(|heard| heard.0 == conversation).copied();
    let mut any = false;
    for (index, kind) in SHARED.iter().enumerate() {
        let is_news = before.is_none_or(|before| before.1[index] != words[index]);
        if let Some(limit) = limits[index].filter(|_| is_news) {
            add_report(&mut cache.usage, kind, limit, now);
            any = true;
        }
    }
    if any {
        cache.usage.remember(now);
        cache.heard.retain(|heard| heard.0 != conversation);
        cache.heard.drain(..cache.heard.len().saturating_sub(MOST_HEARD - 1));
        cache.heard.push(Heard(conversation, words));
    }
    any
}

/// Takes in a statusline's input, and gives the account's figures with it, even if they could not
/// be saved. An idle conversation repeats its old figures; those are neither counted nor written.
pub fn record_report(
    state: &StateDir,
    account: &AccountId,
    input: &Input,
    now: Timestamp,
) -> Usage {
    let (conversation, replies) = (hash(&input.session_id), input.cost.total_api_duration_ms);
    record(state, account, Said { conversation, replies, limits: input.rate_limits }, now)
}

/// Takes in the figures that a reply in `conversation` has just brought.
pub fn record_figures(
    state: &StateDir,
    account: &AccountId,
    conversation: &str,
    limits: RateLimits,
    now: Timestamp,
) {
    // Under the statusline's key, its next repeat would count as news.
    let conversation = hash((conversation, "figures"));
    record(state, account, Said { conversation, replies: None, limits }, now);
}

fn record(state: &StateDir, account: &AccountId, said: Said, now: Timestamp) -> Usage {
    let mut seen = cache::read(state, account);
    if hear(&mut seen, said, now) {
        let _ = cache::update(state, account, |cache| hear(cache, said, now));
    }
    seen.usage
}

/// Takes in the outcome of a poll: figures with the time when they were true, or why there are none.
pub fn record_poll(
    state: &StateDir,
    account: &AccountId,
    outcome: Result<(&UsageReport, Timestamp), String>,
    now: Timestamp,
) -> io::Result<()> {
    cache::update(state, account, |Cache { usage, schedule, .. }| {
        let busy = schedule.polled_at().is_some_and(|at| usage.seen_at() > Some(at));
        if let Ok((report, as_of)) = outcome {
            let shared = SHARED.into_iter().zip([&report.five_hour, &report.seven_day]);
            let shared = shared.filter_map(|(kind, window)| Some((kind, window.as_ref()?)));
            let models = report.model_scoped.iter().filter_map(|window| {
                Some((LimitKind::Model(window.display_name.clone()?), window))
            });
            for (kind, window) in shared.chain(models) {
                if let Some(used) = window.utilization {
                    add(usage, &kind, Source::Poll, (as_of, used, window.resets_at), now);
                }
            }
            usage.remember(now);
            usage.drop_models_unseen_since(as_of - length(&LimitKind::SevenDay));
        }
        schedule.note(outcome.err(), busy, now);
    })
}

/// Takes in a limit that ended a turn. It counts as 100% until its reset.
pub fn record_limit(
    state: &StateDir,
    account: &AccountId,
    limit: &Limit,
    now: Timestamp,
) -> io::Result<()> {
    cache::update(state, account, |Cache { usage, .. }| {
        let told = limit.resets_at.filter(|&at| is_believable_reset(at, &limit.kind, now));
        let until = told.or_else(|| usage.window(&limit.kind, now)?.resets_at);
        if let Some(track) = track(usage, &limit.kind, now) {
            track.refuse(Refusal { at: now, until: until.unwrap_or(now + UNDATED_REFUSAL) });
        }
    })
}

/// Drops an account's figures because its login has become another. Conversations that are still
/// open go on repeating the old login's, and are still known to be repeating themselves.
pub fn start_afresh(state: &StateDir, account: &AccountId) -> io::Result<()> {
    cache::update(state, account, |cache| {
        *cache = Cache { heard: std::mem::take(&mut cache.heard), ..Cache::default() };
    })
}

/// The path and content of a cache that holds figures which another tool saw at `seen_at`.
pub fn imported(
    state: &StateDir,
    account: &AccountId,
    limits: RateLimits,
    seen_at: Timestamp,
) -> io::Result<(Utf8PathBuf, Vec<u8>)> {
    let mut cache = Cache::default();
    for (kind, limit) in SHARED.iter().zip([limits.five_hour, limits.seven_day]) {
        limit.into_iter().for_each(|limit| add_report(&mut cache.usage, kind, limit, seen_at));
    }
    Ok((cache::path(state, account, "json"), serde_json::to_vec(&cache)?))
}

/// Picks the most pressing warning that is due, and marks it as given. Others wait their turn.
fn warn(Cache { usage, warned, .. }: &mut Cache, now: Timestamp) -> Option<(LimitKind, Window)> {
    let due = usage.tracks().filter_map(|(limit, _)| {
        let window = usage.window(&limit, now)?;
        let level = WARN_AT.into_iter().find(|&level| window.percent >= Percent::whole(level))?;
        let is_this_window =
            |until| window.resets_at.map_or(until > now, |at| is_same_reset(at, until));
        let covers =
            |it: &Warned| it.limit == limit && it.level >= level && is_this_window(it.until);
        (!warned.iter().any(covers)).then_some((limit, window, level))
    });
    let (limit, window, level) = due.max_by_key(|(_, window, _)| window.percent)?;
    warned.retain(|it| it.limit != limit);
    let until = window.resets_at.unwrap_or(now + length(&limit));
    warned.push(Warned { limit: limit.clone(), until, level });
    Some((limit, window))
}

/// The limit to warn of now, if one has newly passed 90% or 97%. Of all who ask, one is told. A
/// model's limit has the name that Claude shows.
pub fn claim_warning(
    state: &StateDir,
    account: &AccountId,
    now: Timestamp,
) -> Option<(LimitKind, Window)> {
    let mut seen = cache::read(state, account);
    warn(&mut seen, now)?;
    // A warning that could not be noted would come with every prompt.
    match cache::update(state, account, |cache| warn(cache, now)).ok()?? {
        (kind @ LimitKind::Model(_), window) => {
            Some((LimitKind::Model(seen.usage.label(&kind)), window))
        }
        other => Some(other),
    }
}
