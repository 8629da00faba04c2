//! Which account has a background session. Claude's commands know only those of their own.

use switch_claude::job::{Job, Reference};
use switch_registry::{Account, Registry, StateDir};
use switch_types::Hint;
use switch_types::text::printable;

/// A job, and the account that has it.
#[derive(Clone, Debug)]
pub struct Found<'a> {
    /// The account.
    pub account: &'a Account,
    /// The job.
    pub job: Job,
}

/// A word fits jobs on more than one account.
#[derive(Debug, thiserror::Error)]
#[error("`{}` fits several background sessions: {}", printable(word), printable(&jobs.join(", ")))]
pub struct Ambiguous {
    word: String,
    jobs: Vec<String>,
}

impl Hint for Ambiguous {
    fn hint(&self) -> Option<String> {
        Some("give the whole id".to_owned())
    }
}

/// The job that `reference` means. A whole id is looked for on every account, and anything less on
/// those that are `near`. Where one account has several that fit, Claude is left to ask which.
pub fn find<'a>(
    state: &StateDir,
    registry: &'a Registry,
    reference: Reference<'_>,
    near: impl Fn(&Account) -> bool,
) -> Result<Option<Found<'a>>, Ambiguous> {
    let read = |records: fn(&camino::Utf8Path) -> Vec<Job>| {
        let accounts = registry.accounts().iter().filter(|it| reference.is_whole_id() || near(it));
        Vec::from_iter(accounts.flat_map(|account| {
            let jobs = records(&account.config_dir.path(state.home()));
            jobs.into_iter().map(move |job| Found { account, job })
        }))
    };
    let all = read(Job::all);
    let mut found = Vec::from_iter(all.iter().filter(|it| reference.fits_id(&it.job)));
    if found.is_empty() {
        // After `/clear`, a job gets another id when it moves.
        let mut earlier = read(Job::moved_from);
        earlier.retain(|it| reference.fits_id(&it.job));
        let goes_on =
            |job: &Job| earlier.iter().any(|it| it.job.conversation() == job.conversation());
        found.extend(all.iter().filter(|it| goes_on(&it.job)));
    }
    if found.is_empty() {
        found.extend(all.iter().filter(|it| near(it.account) && reference.fits_name(&it.job)));
    }
    // A job that was resumed on another account is still listed, as stopped, where it was.
    let is_superseded = |old: &Found<'_>| {
        old.job.is_stopped() && all.iter().any(|it| it.job.id == old.job.id && !it.job.is_stopped())
    };
    found.retain(|it| !is_superseded(it));
    let Some(&first) = found.first() else { return Ok(None) };
    if found.iter().all(|it| it.account.id == first.account.id || it.job.id == first.job.id) {
        return Ok(Some(first.clone()));
    }
    let jobs = found.iter().map(|it| format!("{} on {}", it.job.id, it.account.name)).collect();
    Err(Ambiguous { word: reference.word.to_owned(), jobs })
}
