//! The work that the machine asks for which takes time, and so runs on threads of its own.

use std::time::{Duration, Instant};

use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};
use switch_claude::statusline::RateLimits;
use switch_claude::transcript::{self, Ending, Limit, LimitKind};
use switch_logins::{identity, poll};
use switch_machine::{JobId, Observation, RuleInput};
use switch_protocol::LauncherRecord;
use switch_registry::StateDir;
use switch_registry::config::Auto;
use switch_select::remember;
use switch_types::{AccountId, Percent};
use switch_usage::{Crowd, Decision, Resend, Schedule, Situation, Usage, Verdict, decide};

use crate::context::LaunchContext;

/// Claude writes its transcript and runs the statusline a moment after it fires a hook, and says
/// nothing when it has.
pub(crate) fn await_write<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    const PATIENCE: Duration = Duration::from_secs(10);
    let started = Instant::now();
    loop {
        match look() {
            None if started.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(20)),
            found => return found,
        }
    }
}

/// Whether a transcript line of the time `at` can belong to a turn that `began` then.
pub(crate) fn is_since(at: Option<Timestamp>, began: Timestamp) -> bool {
    // A line from before a clock was set back lies in the future, and one from after in the past.
    at.is_none_or(|at| at.as_millisecond() >= began.as_millisecond() || Timestamp::now() < began)
}

pub(crate) fn await_colour(transcript: &Utf8Path, colour: &str) -> Option<Observation> {
    await_write(|| (transcript::colour(transcript)? == colour).then_some(Observation::LineTaken))
}

/// The limit that ended the turn, if one did. It goes into the account's figures.
pub(crate) fn limit_in_transcript(
    state: &StateDir,
    account: &AccountId,
    path: &Utf8Path,
    since: Timestamp,
) -> Option<LimitKind> {
    let failure = || match transcript::last_answer(path).ok()?? {
        (ending @ (Ending::Limit(_) | Ending::Failure), at) if is_since(at, since) => Some(ending),
        _ => None,
    };
    let Ending::Limit(limit) = await_write(failure)? else { return None };
    Some(record(state, account, limit))
}

/// A request that has failed, as far as the mod can tell.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Failure {
    pub(crate) limits: RateLimits,
    /// Claude is waiting to retry, or else the reply is only slow.
    pub(crate) is_doubtful: bool,
}

/// The limit at which a request failed that Claude has not shown, if it did fail at one. The
/// failure says nothing of its cause, so only the figures can.
pub(crate) fn limit_in_figures(
    context: &LaunchContext,
    account: &AccountId,
    model: Option<&str>,
    failure: Failure,
) -> Option<LimitKind> {
    let LaunchContext { state, env, .. } = context;
    let limit = failure.limits.spent().or_else(|| {
        // A model's own limit is known only to the usage service.
        let now = Timestamp::now();
        let may_ask = !failure.is_doubtful || Schedule::load(state, account).allows_poll(now);
        if may_ask && state.config().usage.poll && !is_spent(state, account, model) {
            poll::refresh(state, env, std::slice::from_ref(account), |_| {});
        }
        Usage::load(state, account).spent_limit(model, Timestamp::now())
    })?;
    Some(record(state, account, limit))
}

/// Puts a limit that was met into the account's figures.
pub(crate) fn record(state: &StateDir, account: &AccountId, mut limit: Limit) -> LimitKind {
    let now = Timestamp::now();
    // With a reset that has passed by our clock, we would try again at once, and for ever.
    limit.resets_at =
        limit.resets_at.map(|at| if at > now { at } else { now + SignedDuration::from_mins(1) });
    let _ = switch_usage::record_limit(state, account, &limit, now);
    limit.kind
}

/// All that the rule needs to know of one conversation.
pub(crate) struct Question {
    pub(crate) input: RuleInput,
    pub(crate) account: AccountId,
    pub(crate) model: Option<String>,
    pub(crate) auto: Auto,
    pub(crate) resend: Option<Resend>,
    /// A move that is decided will be made, so other terminals should count it.
    pub(crate) claims: bool,
}

/// Asks the rule, after bringing up to date what it would otherwise have to distrust.
pub(crate) fn evaluate(context: &LaunchContext, question: &Question) -> Option<Decision> {
    let (LaunchContext { state, env, .. }, input) = (context, &question.input);
    for account in context.registry().accounts() {
        if input.at_limit || state.identity(&account.id).is_none() {
            let _ = identity::current(state, env, account, Timestamp::now());
        }
    }
    let ask = |refreshed| {
        let now = Timestamp::now();
        let mut situation = Situation::load(state, &context.registry(), &question.account, now)?;
        situation.model.clone_from(&question.model);
        situation.barred.clone_from(&input.barred);
        situation.at_limit = input.at_limit;
        situation.last_switch = input.last_switch;
        situation.chosen_over_threshold = input.chosen_over_threshold;
        situation.refreshed = refreshed;
        situation.resend = question.resend;
        situation.may_hand_off = input.may_hand_off;
        let open = if question.claims { Crowd::lock } else { Crowd::look };
        let (crowd, pid) = (open(state, LauncherRecord::accounts(state), now), std::process::id());
        crowd.count(&mut situation, pid);
        let decision = decide(&situation, &question.auto, now);
        let to = if let Verdict::Move { to, .. } = &decision.verdict { Some(to) } else { None };
        crowd.claim(pid, to, now);
        Some(decision)
    };
    let decision = ask(false)?;
    let Verdict::Refresh(stale) = &decision.verdict else { return Some(decision) };
    poll::refresh(state, env, stale, |_| {});
    ask(true)
}

/// The result of the job that asks the rule.
pub(crate) fn evaluated(context: &LaunchContext, job: JobId, question: &Question) -> Observation {
    let decision = evaluate(context, question);
    let over_threshold = question.input.chosen_over_threshold
        && is_over_threshold(context, &question.auto, &question.account);
    Observation::Evaluated { job, decision, over_threshold }
}

pub(crate) fn is_spent(state: &StateDir, account: &AccountId, model: Option<&str>) -> bool {
    Usage::load(state, account).tightest(model, Timestamp::now()) == Some(Percent::FULL)
}

pub(crate) fn is_over_threshold(context: &LaunchContext, auto: &Auto, account: &AccountId) -> bool {
    let now = Timestamp::now();
    let situation = Situation::load(&context.state, &context.registry(), account, now);
    situation.is_some_and(|situation| situation.is_over_threshold(auto, now))
}

/// Makes an account that the user has chosen the last used one of its pool, where that applies.
pub(crate) fn note_chosen(
    context: &LaunchContext,
    id: &AccountId,
) -> Result<(), switch_registry::Error> {
    remember::chosen(&context.state, id, context.cwd.as_deref()).map(drop)
}

/// Bounds the cache of which account each conversation used, at most once a day.
pub(crate) fn prune_conversations(state: &StateDir) {
    const KEPT: usize = 20_000;
    const DAY: Duration = Duration::from_secs(86_400);
    let mark = state.conversations().join(".pruned");
    let age = mark.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
    if age.is_none_or(|age| age > DAY) && switch_files::write_cache(&mark, b"").is_ok() {
        keep_newest(&state.conversations(), "", KEPT);
    }
}

pub(crate) fn keep_newest(dir: &Utf8Path, suffix: &str, kept: usize) {
    let files = dir.read_dir_utf8().into_iter().flatten().flatten();
    let mut files: Vec<_> = files.filter(|file| file.file_name().ends_with(suffix)).collect();
    if files.len() > kept {
        files.sort_by_cached_key(|file| file.metadata().and_then(|it| it.modified()).ok());
        for file in &files[..files.len() - kept] {
            let _ = fs_err::remove_file(file.path());
        }
    }
}
