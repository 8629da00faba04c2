//! The background commands that go on running from one Claude to the next.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Command;

use jiff::Timestamp;
use switch_claude::hook::Task;
use switch_claude::module::{Follower, ToMod};
use switch_files::Lock;
use switch_keeper::{FOLLOW, Job, JobId, Jobs};
use switch_protocol::Route;
use switch_registry::Account;

use super::{Driver, note};
use crate::context::program;

/// How long a monitor is given whose start we did not see: as long as Claude gives any.
const LONGEST_MONITOR_MS: i64 = 1_800_000;

/// The least that Claude accepts.
const SHORTEST_MONITOR_MS: i64 = 1000;

/// What follows the `[killed]` that a Claude writes to each task's output as it exits.
const NOT_KILLED: &str = "[not killed: the command runs on after a switch of accounts]\n";

#[derive(Default)]
pub(super) struct KeptCommands {
    /// The keepers' folder, from the first Claude that has a shim.
    folder: Option<(Jobs, Lock)>,
    commands: Vec<Kept>,
    /// The ids of all that were kept, and that no later move has ended.
    ids: BTreeSet<String>,
}

#[derive(Clone)]
struct Kept {
    /// As the model started it.
    task: Task,
    job: Job,
    /// The ids of its followers, in the Claudes since.
    followers: Vec<String>,
    /// The running Claude has been told to follow it.
    is_handed_over: bool,
}

/// What would become of the running commands in a move.
#[derive(Default)]
pub(super) struct Fates {
    kept: Vec<Kept>,
    ending: Vec<Task>,
    /// A command runs that no hook has told of, such as one that the user began with `!`.
    has_unlisted: bool,
}

impl Fates {
    /// How many end, if the target can take commands over or if it cannot.
    pub(super) fn number_ending(&self, target_takes_them: bool) -> usize {
        self.ending.len() + if target_takes_them { 0 } else { self.kept.len() }
    }

    /// Whether there are commands, and all of them can be kept.
    pub(super) fn are_all_kept(&self) -> bool {
        self.ending.is_empty() && !self.has_unlisted && !self.kept.is_empty()
    }
}

impl KeptCommands {
    /// The tasks that a resumed Claude wrongly takes for stopped. Some may have finished since.
    pub(super) fn ids(&self) -> Vec<String> {
        self.ids.iter().cloned().collect()
    }

    /// The ids of their latest followers.
    pub(super) fn followers(&self) -> impl Iterator<Item = String> {
        self.commands.iter().filter_map(|it| it.followers.last().cloned())
    }
}

impl Driver<'_> {
    /// Has the Claude of `command` start its commands under keepers, if it can.
    pub(super) fn add_shim(&mut self, command: &mut Command) {
        let added = self.context.shim(&self.account).and_then(|shim| {
            let Some(shim) = shim else { return Ok(()) };
            let jobs = Jobs::at(self.context.file("kept"));
            if self.kept.folder.is_none() {
                self.kept.folder = Some((jobs.clone(), jobs.open()?));
            }
            command.envs(shim.variables(&jobs, &self.context.env));
            Ok(())
        });
        if let Err(cause) = added {
            self.log(&format!("background commands cannot be kept: {cause}"));
        }
    }

    pub(super) fn fates(&self) -> Fates {
        let is_follower = |task: &Task| task.command.as_ref().is_some_and(|it| it.contains(FOLLOW));
        let tasks = self.claude.conversation.tasks().iter();
        let tasks: Vec<_> = tasks.filter(|it| !it.is_subagent() && !is_follower(it)).collect();
        let mut fates = Fates::default();
        if tasks.is_empty() && self.kept.commands.is_empty() {
            return fates;
        }
        let mut jobs = self.kept.folder.as_ref().map(|(it, _)| it.all()).unwrap_or_default();
        let mut take =
            |is_it: &dyn Fn(&Job) -> bool| Some(jobs.remove(jobs.iter().position(is_it)?));
        let earlier = self.kept.commands.iter().filter(|it| take(&|job| *job == it.job).is_some());
        fates.kept.extend(earlier.cloned());
        let has_mod = self.claude.module.is_linked();
        for task in tasks {
            let (found, task) = (take(&|job| has_mod && job.is(task)), task.clone());
            match found {
                Some(job) => {
                    fates.kept.push(Kept {
                        task,
                        job,
                        followers: Vec::new(),
                        is_handed_over: false,
                    });
                }
                None if task.has_ended() => {}
                None => fates.ending.push(task),
            }
        }
        fates.has_unlisted = !jobs.is_empty();
        fates
    }

    /// Saves what it can from the end of this Claude, for one on `target`. Returns the rest.
    pub(super) fn keep_commands(&mut self, target: &Account) -> Vec<Task> {
        let Fates { kept, mut ending, .. } = self.fates();
        self.kept.commands.clear();
        let Some((jobs, _)) = &self.kept.folder else { return ending };
        let may_keep = !kept.is_empty() && self.context.may_keep_commands(target);
        for command in kept {
            if may_keep && jobs.mark(command.job.id, self.claude.number + 1).is_ok() {
                self.kept.ids.insert(command.task.id.clone());
                self.kept.commands.push(Kept { is_handed_over: false, ..command });
            } else {
                jobs.unmark(command.job.id);
                self.kept.ids.remove(&command.task.id);
                ending.push(command.task);
            }
        }
        ending
    }

    /// Corrects what the Claude that has left says of the commands that it did not end after all.
    pub(super) fn tell_of_kept(&mut self) {
        let commands = &self.kept.commands;
        for output in
            commands.iter().filter(|it| it.followers.is_empty()).flat_map(|it| &it.job.output)
        {
            let file = fs_err::OpenOptions::new().append(true).open(output);
            let _ = file.and_then(|mut file| file.write_all(NOT_KILLED.as_bytes()));
        }
        let kept = commands.iter().map(|it| (&it.task, it.job.output.as_deref()));
        self.carried.for_the_model.extend(note::kept_tasks(kept));
    }

    /// Has the running Claude follow the kept commands, or ends them if it turns out unable to.
    pub(super) fn hand_over_commands(&mut self) {
        let is_up = self.claude.conversation.current().is_some() && self.claude.leaving.is_none();
        let waiting = self.kept.commands.iter().filter(|it| is_up && !it.is_handed_over);
        for command in waiting.cloned().collect::<Vec<_>>() {
            let follower = match self.claude.module.route(self.now()) {
                Route::Starting => return,
                Route::Mod => self.follower(&command),
                Route::ModTurnedOff | Route::ModNotLoaded | Route::Pipes => None,
            };
            match follower {
                Some(follower) => self.claude.module.send(ToMod::Follow(follower)),
                None => self.on_followed(command.job.id, None),
            }
        }
        self.kept.commands.iter_mut().for_each(|it| it.is_handed_over |= is_up);
    }

    fn follower(&self, Kept { task, job, followers, .. }: &Kept) -> Option<Follower> {
        let (guard, (jobs, _)) =
            (program(&self.context.state, "cc-guard"), self.kept.folder.as_ref()?);
        let [id, run] = [job.id.into(), self.claude.number].map(|number: u64| number.to_string());
        let words = ["exec", guard.as_str(), FOLLOW, jobs.path().as_str(), &id, &run];
        let left = |at: Timestamp| at.as_millisecond() - Timestamp::now().as_millisecond();
        let left = task
            .expires_at
            .map_or(LONGEST_MONITOR_MS, left)
            .clamp(SHORTEST_MONITOR_MS, LONGEST_MONITOR_MS);
        Some(Follower {
            job: job.id,
            command: shlex::try_join(words).ok()?,
            description: format!("{} (task {})", task.description, task.id),
            monitor_ms: task.is_monitor().then_some(left),
            known_as: [&task.id].into_iter().chain(followers).cloned().collect(),
        })
    }

    /// Claude follows `job` as the task `follower`, or will not follow it.
    pub(super) fn on_followed(&mut self, job: JobId, follower: Option<String>) {
        let Some(at) = self.kept.commands.iter().position(|it| it.job.id == job) else { return };
        if let Some(follower) = follower {
            return self.kept.commands[at].followers.push(follower);
        }
        if self.claude.leaving.is_some() {
            return;
        }
        let lost = self.kept.commands.remove(at);
        self.kept.ids.remove(&lost.task.id);
        self.kept.folder.iter().for_each(|(jobs, _)| jobs.unmark(job));
        self.carried.for_the_model.extend(note::ended_tasks(&[lost.task], true));
        let text = "a background command could not be kept after all, and has ended".to_owned();
        self.alert(&text);
        self.claude.module.send(ToMod::Show { text });
    }
}
