//! Claude's own commands for background sessions, which see only the account that they run on.

use std::ffi::OsString;

use switch_claude::args::Args;
use switch_claude::job::{self, Job, Reference};
use switch_protocol::LauncherRecord;
use switch_registry::{Account, StateDir};
use switch_select::choose::Rule;
use switch_select::job::{Found, find};
use switch_types::text::count;
use switch_types::vars;

use super::chosen::Chosen;
use crate::Error;
use crate::jobs::await_write;

/// Waits while the job `id` is moving. A command would reach the stopped one that it leaves behind.
fn await_arrival(state: &StateDir, id: &str) {
    for LauncherRecord { pid, job, .. } in LauncherRecord::all(state) {
        if job.is_some_and(|job| job.starts_with(id)) {
            let is_moving =
                || LauncherRecord::of_pid(state, pid).is_some_and(|it| it.is_moving_job());
            await_write(|| (!is_moving()).then_some(()));
        }
    }
}

impl Chosen<'_> {
    /// Takes a command that names a job to the account that has it.
    pub(super) fn follow_job(&mut self) -> Result<(), Error> {
        let Some(reference) = Reference::in_command(&self.args) else { return Ok(()) };
        await_arrival(&self.state, reference.word);
        let own = Job::all(&self.choice.dir.path(self.state.home()));
        // The user may mean the stopped one, or one in a dir that is no account.
        if matches!(self.choice.rule, Rule::Named | Rule::Exported)
            && own.iter().any(|job| reference.fits_id(job) || reference.fits_name(job))
        {
            return Ok(());
        }
        let pool = self.choice.account.as_ref().map(Account::pool);
        let near = |it: &Account| Some(it.pool()) == pool;
        let Some(Found { account, job }) = find(&self.state, &self.registry, reference, near)?
        else {
            return Ok(());
        };
        if !reference.fits_id(&job) && !reference.fits_name(&job) {
            let rename = |it: OsString| if it == reference.word { (&job.id).into() } else { it };
            self.args = Args::parse(self.args.words().into_iter().map(rename));
        }
        if self.choice.account.as_ref().is_some_and(|it| it.id == account.id) {
            return Ok(());
        }
        if self.choice.is_explicit {
            self.notices.push(format!("{} is on {}, so this runs there", job.id, account.name));
        }
        self.choice.dir = account.config_dir.clone();
        self.choice.account = Some(account.clone());
        self.choice.rule = Rule::Job;
        self.choice.is_explicit = false;
        self.choice.overruled = None;
        Ok(())
    }

    /// Says which other accounts of the pool have jobs, before a list that leaves them out.
    pub(super) fn mention_other_jobs(&mut self) {
        let Some(here) = &self.choice.account else { return };
        if !self.args.runs(job::LIST) || self.is_named() {
            return;
        }
        for other in self.registry.accounts() {
            if other.id == here.id || other.pool() != here.pool() {
                continue;
            }
            let jobs = Job::all(&other.config_dir.path(self.state.home()));
            let (name, number) = (&other.name, jobs.iter().filter(|it| !it.is_stopped()).count());
            if number > 0 {
                let jobs = count(number, "background session");
                self.notices.push(format!(
                    "this lists {} only, and {name} has {jobs}: run `claude-{name} agents`",
                    here.name
                ));
            }
        }
    }

    /// If this starts a job: the account that the user has named, and the conversation that it copies.
    pub(super) fn notes_for_a_job(&self) -> Vec<(&'static str, String)> {
        let Self { args, choice, .. } = self;
        let named = choice.account.as_ref().filter(|_| self.is_named());
        let named = named.map(|it| (vars::CLAUDE_SWITCH_NAMED, it.id.to_string()));
        let original = choice.conversation.clone().filter(|_| args.has("--fork-session"));
        let original = original.map(|id| (vars::CLAUDE_SWITCH_FORK_OF, id));
        named.into_iter().chain(original).filter(|_| args.has(job::OPTION)).collect()
    }

    /// Whether this wakes a job that the account lists. With any option, Claude would start a copy.
    pub(super) fn wakes_job(&self) -> bool {
        let Some(id) = &self.choice.conversation else { return false };
        self.args.has(job::OPTION)
            && self.args.has_only(&[job::OPTION, switch_claude::args::RESUME])
            && Job::all(&self.choice.dir.path(self.state.home()))
                .iter()
                .any(|job| job.conversation() == id)
    }
}
