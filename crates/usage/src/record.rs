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

/// The last reply can take an account a little past a plan's limit, and a limit on spending can be
/// lowered under what is spent. Anything more is not a percentage.
fn believable(used: f64, kind: &LimitKind) -> Option<Percent> {
    let most = if matches!(kind, LimitKind::Other(_)) { 10_000.0 } else { 110.0 };
    Percent::new(if (100.0..=most).contains(&used) { 100.0 } else { used })
}

/// A reset far in the future would win over every true one.
fn is_believable_reset(at: Timestamp, kind: &LimitKind, now: Timestamp) -> bool {
    at.duration_since(now) <= length(kind) + SKEW
}

fn track<'a>(usage: &'a mut Usage, kind: &LimitKind, now: Timestamp) -> Option<&'a mut Track> {
    let track = usage.track_mut(kind)?;
    // Stamps from before the clock was set back would outrank all news until it caught up.
    if track.latest_stamp().is_some_and(|at| at.duration_since(now) > SignedDuration::from_mins(10))
    {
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
    if let Some(percent) = believable(used, kind)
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
struct Said {
    conversation: u32,
    /// Anything that changes with each reply, if there is such a thing.
    replies: Option<f64>,
    /// When their request was sent, if that is known.
    asked_at: Option<Timestamp>,
    limits: RateLimits,
    others: Vec<(LimitKind, RateLimit)>,
    model: Option<String>,
}

/// Notes which model a conversation runs, if it matters to a warning. Returns true if that is news.
fn hear_model(cache: &mut Cache, said: &Said, now: Timestamp) -> bool {
    let Some(model) = &said.model else { return false };
    let (in_use, entry) = (&mut cache.models_in_use, (said.conversation, model.clone()));
    if in_use.contains(&entry) || cache.usage.models(now).next().is_none() {
        return false;
    }
    in_use.retain(|(conversation, _)| *conversation != said.conversation);
    in_use.drain(..in_use.len().saturating_sub(MOST_HEARD - 1));
    in_use.push(entry);
    true
}

/// Takes in the figures that a conversation has not given before. Returns true if there were any.
fn hear_figures(cache: &mut Cache, said: &Said, now: Timestamp) -> bool {
    let &Said { conversation, replies, asked_at, limits, .. } = said;
    let session = Vec::from_iter(limits.five_hour.map(|limit| (LimitKind::FiveHour, limit)));
    let week = limits.seven_day.map(|limit| (LimitKind::SevenDay, limit));
    let groups = [session, week.into_iter().chain(said.others.iter().cloned()).collect()];
    let words = groups.each_ref().map(|group| {
        let bits = |it: &RateLimit| (it.used_percentage.to_bits(), it.resets_at.map(f64::to_bits));
        hash(Vec::from_iter(group.iter().map(|(_, limit)| bits(limit))))
    });
    let replies = replies.map(|it| hash(it.to_bits()));
    let is_overtaken = asked_at.is_some_and(|at| cache.usage.seen_at() > Some(at));
    let mut any = false;
    for (index, group) in groups.iter().enumerate() {
        let mut alike = cache.heard.iter().filter(|heard| heard.1[index] == words[index]);
        // Claude repeats old figures after a long tool, and under another id after `/clear`.
        let is_repeat = alike.clone().next().is_some();
        if alike.any(|heard| heard.0 == conversation && heard.2 == replies) {
            continue;
        }
        for (kind, limit) in group {
            let known = cache.usage.window(kind, now).map(|window| window.percent);
            // An old figure must not pass for a reply that shows a limit to be lifted.
            if !(is_repeat || is_overtaken) || believable(limit.used_percentage, kind) >= known {
                add_report(&mut cache.usage, kind, *limit, now);
            }
            any = true;
        }
    }
    // Claude also leaves out a session that has reset, so only a poll can take a known one away.
    if any
        && limits.five_hour.is_none()
        && let Some(session) = track(&mut cache.usage, &LimitKind::FiveHour, now)
        && session.seen_at().is_none()
    {
        session.note_absent(now);
    }
    if any {
        cache.usage.remember(now);
        cache.heard.retain(|heard| heard.0 != conversation);
        cache.heard.drain(..cache.heard.len().saturating_sub(MOST_HEARD - 1));
        cache.heard.push(Heard(conversation, words, replies));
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
    let said = Said {
        conversation: hash(&input.session_id),
        replies: input.cost.total_api_duration_ms,
        asked_at: input.prompt_cache.renewed_at(),
        limits: input.rate_limits.usual,
        others: input.rate_limits.others().collect(),
        model: input.model.as_ref().map(|model| model.id.chars().take(100).collect()),
    };
    record(state, account, &said, now)
}

/// What is known of the reply that some figures came with.
#[derive(Clone, Copy, Debug, Default)]
pub struct LastReply {
    /// When its request was sent.
    pub asked_at: Option<Timestamp>,
    /// What the conversation has cost with it, which tells it from a reply with the same figures.
    pub cost: Option<f64>,
}

/// Takes in the figures that the last reply in `conversation` has brought.
pub fn record_figures(
    state: &StateDir,
    account: &AccountId,
    conversation: &str,
    LastReply { asked_at, cost }: LastReply,
    limits: RateLimits,
    now: Timestamp,
) {
    // Under the statusline's key, its next repeat would count as news.
    let conversation = hash((conversation, "figures"));
    let said =
        Said { conversation, replies: cost, asked_at, limits, others: Vec::new(), model: None };
    record(state, account, &said, now);
}

/// Takes in a reply's figure for a model's own limit, which is as old as the request.
pub fn record_model_figure(
    state: &StateDir,
    account: &AccountId,
    (kind, limit): (LimitKind, RateLimit),
    asked_at: Timestamp,
) -> io::Result<()> {
    cache::update(state, account, |cache| add_report(&mut cache.usage, &kind, limit, asked_at))
}

fn record(state: &StateDir, account: &AccountId, said: &Said, now: Timestamp) -> Usage {
    let hear = |cache: &mut Cache| hear_figures(cache, said, now) | hear_model(cache, said, now);
    let mut seen = cache::read(state, account);
    if hear(&mut seen) {
        let _ = cache::update(state, account, hear);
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
            add_poll(usage, report, as_of, now);
        }
        schedule.note(outcome.err(), busy, now);
    })
}

fn add_poll(usage: &mut Usage, report: &UsageReport, as_of: Timestamp, now: Timestamp) {
    let windows = report.windows();
    // An answer names all the limits that the usage service knows. A gateway's is not among them.
    let is_expected = |kind: &LimitKind, track: &Track| match kind {
        LimitKind::FiveHour | LimitKind::SevenDay => true,
        LimitKind::Model(_) => track.was_reported(),
        LimitKind::Other(_) => track.was_polled(),
    };
    let named: Vec<_> = windows.iter().map(|(kind, _)| Usage::key_of(kind)).collect();
    let is_missing = |(kind, track): &(LimitKind, &Track)| {
        !named.is_empty() && !named.contains(kind) && is_expected(kind, track)
    };
    for kind in Vec::from_iter(usage.tracks().filter(is_missing).map(|(kind, _)| kind)) {
        if let Some(track) = track(usage, &kind, now) {
            track.note_absent(as_of);
        }
    }
    for (kind, window) in windows {
        if let Some(used) = window.utilization {
            add(usage, &kind, Source::Poll, (as_of, used, window.resets_at), now);
        }
    }
    usage.has_credits = report.has_credits();
    usage.remember(now);
    usage.drop_unseen_limits(as_of);
}

/// Takes in a limit that ended a turn. It counts as 100% until its reset, unless a later poll or
/// reply shows that it was lifted.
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
fn warn(cache: &mut Cache, conversation: &str, now: Timestamp) -> Option<(LimitKind, Window)> {
    let Cache { usage, warned, models_in_use, .. } = cache;
    let limits: Vec<_> = match models_in_use.iter().find(|(id, _)| *id == hash(conversation)) {
        Some((_, model)) => usage.kinds_for(Some(model)).collect(),
        None => usage.tracks().map(|(limit, _)| limit).collect(),
    };
    let due = limits.into_iter().filter_map(|limit| {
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

/// The limit to warn `conversation` of now, if one that it is under has newly passed 90% or 97%. Of
/// all who ask, one is told. A model's limit has the name that Claude shows.
pub fn claim_warning(
    state: &StateDir,
    account: &AccountId,
    conversation: &str,
    now: Timestamp,
) -> Option<(LimitKind, Window)> {
    let mut seen = cache::read(state, account);
    warn(&mut seen, conversation, now)?;
    // A warning that could not be noted would come with every prompt.
    match cache::update(state, account, |cache| warn(cache, conversation, now)).ok()?? {
        (kind @ LimitKind::Model(_), window) => {
            Some((LimitKind::Model(seen.usage.label(&kind)), window))
        }
        other => Some(other),
    }
}

/// Notes that requests on `account` have just cost `dollars` more.
pub fn add_dollars(
    state: &StateDir,
    account: &AccountId,
    dollars: f64,
    now: Timestamp,
) -> io::Result<()> {
    revise_dollars(state, account, now, |before| before + dollars)
}

/// Notes that `account` has cost at least `total` today.
pub fn raise_dollars(
    state: &StateDir,
    account: &AccountId,
    total: f64,
    now: Timestamp,
) -> io::Result<()> {
    revise_dollars(state, account, now, |before| before.max(total))
}

fn revise_dollars(
    state: &StateDir,
    account: &AccountId,
    now: Timestamp,
    change: impl FnOnce(f64) -> f64,
) -> io::Result<()> {
    cache::update(state, account, |cache| {
        let dollars = change(cache.usage.dollars_today(now));
        cache.usage = std::mem::take(&mut cache.usage).with_dollars(dollars, now);
    })
}
