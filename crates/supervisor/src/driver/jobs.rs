//! The work that the machine asks for which takes time, and so runs on threads of its own.

use std::io;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};
use switch_claude::transcript::{self, Ending, Limit};
use switch_logins::{identity, poll};
use switch_registry::{Config, StateDir};
use switch_types::text::short_path;
use switch_types::{AccountId, Percent};
use switch_usage::{Decision, Situation, Usage, Verdict, decide};

use super::LaunchContext;
use crate::machine::{Brief, Case};

/// Claude writes its transcript and runs the statusline a moment after it fires a hook, and says
/// nothing when it has.
pub(super) fn await_write<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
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
pub(super) fn is_since(at: Option<Timestamp>, began: Timestamp) -> bool {
    // A line from before a clock was set back lies in the future, and one from after in the past.
    at.is_none_or(|at| at.as_millisecond() >= began.as_millisecond() || Timestamp::now() < began)
}

/// The limit that ended the turn, if one did. It goes into the account's figures.
pub(super) fn find_limit(
    state: &StateDir,
    account: &AccountId,
    path: &Utf8Path,
    began: Timestamp,
) -> Option<Limit> {
    let failure = || match transcript::last_answer(path).ok()?? {
        (ending @ (Ending::Limit(_) | Ending::Failure), at) if is_since(at, began) => Some(ending),
        _ => None,
    };
    let Ending::Limit(mut limit) = await_write(failure)? else { return None };
    let now = Timestamp::now();
    // With a reset that has passed by our clock, we would try again at once, and for ever.
    limit.resets_at =
        limit.resets_at.map(|at| if at > now { at } else { now + SignedDuration::from_mins(1) });
    let _ = switch_usage::record_limit(state, account, &limit, now);
    Some(limit)
}

/// Asks the rule, after bringing up to date what it would otherwise have to distrust.
pub(super) fn judge(
    context: &LaunchContext,
    config: &Config,
    account: &AccountId,
    case: &Case,
    chosen_over_threshold: bool,
) -> Option<Decision> {
    let LaunchContext { state, env, .. } = context;
    let now = Timestamp::now();
    // In mid-turn only spending money is a reason to act.
    if case.mid_turn && !is_spent(state, account, case.model.as_deref()) {
        return None;
    }
    for account in context.registry().accounts() {
        if case.at_limit || state.identity(&account.id).is_none() {
            let _ = identity::current(state, env, account, now);
        }
    }
    let ask = |refreshed| {
        let now = Timestamp::now();
        let mut situation = Situation::load(state, &context.registry(), account, now)?;
        situation.model.clone_from(&case.model);
        situation.barred.clone_from(&case.barred);
        situation.at_limit = case.at_limit;
        situation.last_switch = case.last_switch;
        situation.chosen_over_threshold = chosen_over_threshold;
        situation.refreshed = refreshed;
        Some(decide(&situation, &config.auto, now))
    };
    let decision = ask(false)?;
    let Verdict::Refresh(stale) = &decision.verdict else { return Some(decision) };
    poll::refresh(state, env, stale, |_| {});
    ask(true)
}

pub(super) fn is_spent(state: &StateDir, account: &AccountId, model: Option<&str>) -> bool {
    Usage::load(state, account).tightest(model, Timestamp::now()) == Some(Percent::FULL)
}

pub(super) fn is_over_threshold(
    context: &LaunchContext,
    config: &Config,
    account: &AccountId,
) -> bool {
    let now = Timestamp::now();
    let situation = Situation::load(&context.state, &context.registry(), account, now);
    situation.is_some_and(|situation| situation.is_over_threshold(&config.auto, now))
}

/// Saves a brief for good. The conversation that it stands for is cleared next.
pub(super) fn save_brief(
    state: &StateDir,
    text: String,
    conversation: &str,
    transcript: &Utf8Path,
) -> io::Result<Brief> {
    const KEPT: usize = 500;
    let id: String =
        conversation.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '-').collect();
    let path =
        state.briefs().join(format!("{}-{id}.md", Timestamp::now().strftime("%Y%m%dT%H%M%SZ")));
    switch_files::create_private_dir(&state.briefs())?;
    switch_files::write(&path, format!("<!-- conversation: {id} -->\n{text}\n").as_bytes())?;
    keep_newest(&state.briefs(), ".md", KEPT);
    Ok(Brief {
        text,
        path: short_path(&path, state.home()),
        colour: transcript::colour(transcript),
    })
}

/// Saves typed text beside the resume note. Unlike the note it outlives the launcher.
pub(super) fn save_draft(context: &LaunchContext, text: &str) -> io::Result<camino::Utf8PathBuf> {
    const KEPT: usize = 100;
    let path = context.file(&format!("{}.draft.md", Timestamp::now().as_millisecond()));
    switch_files::write(&path, text.as_bytes())?;
    keep_newest(&context.state.requests(), ".draft.md", KEPT);
    Ok(path)
}

/// Bounds the cache of which account each conversation used, at most once a day.
pub(super) fn prune_conversations(state: &StateDir) {
    const KEPT: usize = 20_000;
    const DAY: Duration = Duration::from_secs(86_400);
    let mark = state.conversations().join(".pruned");
    let age = mark.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
    if age.is_none_or(|age| age > DAY) && switch_files::write_cache(&mark, b"").is_ok() {
        keep_newest(&state.conversations(), "", KEPT);
    }
}

fn keep_newest(dir: &Utf8Path, suffix: &str, kept: usize) {
    let files = dir.read_dir_utf8().into_iter().flatten().flatten();
    let mut files: Vec<_> = files.filter(|file| file.file_name().ends_with(suffix)).collect();
    if files.len() > kept {
        files.sort_by_cached_key(|file| file.metadata().and_then(|it| it.modified()).ok());
        for file in &files[..files.len() - kept] {
            let _ = fs_err::remove_file(file.path());
        }
    }
}
