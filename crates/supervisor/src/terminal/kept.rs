//! The background commands that go on running from one Claude to the next.
//!
//! At a move the launcher takes each over from Claude, and from then on does what Claude did: it
//! tells the model of a monitor's lines and of the exit, and stops the command when asked.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use switch_claude::background::{self, Carried, State};
use switch_claude::claude_mod::Order;
use switch_claude::holds;
use switch_claude::hook::Task;
use switch_keeper::{Ending, Event, Follower, Job, Jobs};
use switch_types::text::printable;

/// How long a monitor is given whose start we did not see: as long as Claude gives any.
const LONGEST_MONITOR: Duration = Duration::from_secs(1800);

/// What follows the `[killed]` that a Claude writes to each task's output as it exits.
const NOT_KILLED: &str = "[not killed: the command runs on after a switch of accounts]";

pub(super) struct KeptCommands {
    /// Called from another thread when [`Self::orders`] may have something new.
    wake: Arc<dyn Fn() + Send + Sync>,
    /// The keepers' folder, from the first Claude that may keep commands.
    jobs: Option<Jobs>,
    /// The running Claude is to start its background commands under keepers.
    offers_prefix: bool,
    /// All that were taken over, and that no later move has ended.
    commands: Vec<Kept>,
    /// What the model has yet to be told, oldest first.
    notices: Vec<String>,
    /// How many of the notices the mod has been sent, and has not acknowledged.
    notices_sent: usize,
    /// The order that has them.
    awaited: Option<u64>,
    /// The state that the mod is showing.
    shown: Option<State>,
}

struct Kept {
    task: Task,
    /// None once the command is over.
    follower: Option<Follower>,
    /// The Claude that started it has yet to exit.
    is_new: bool,
}

/// What would become of the running commands in a move.
#[derive(Default)]
pub(super) struct CommandOutcomes {
    /// How many were taken over in earlier moves.
    carried: usize,
    /// The running Claude's that have a keeper.
    keepable: Vec<(Task, Job)>,
    /// The running Claude's that have none, and its tasks that are no commands.
    ending: Vec<Task>,
}

impl CommandOutcomes {
    /// How many end, if the target can take commands over or if it cannot.
    pub(super) fn number_ending(&self, target_takes_them: bool) -> usize {
        let ending = self.ending.iter().filter(|it| it.rule() == holds::Task::Command).count();
        if target_takes_them {
            return ending;
        }
        ending + self.keepable.len() + self.carried
    }

    /// Whether the running Claude has commands, and all of them can be kept.
    pub(super) fn are_all_kept(&self) -> bool {
        self.ending.is_empty() && !self.keepable.is_empty()
    }
}

impl KeptCommands {
    pub(super) fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            wake: Arc::new(wake),
            jobs: None,
            offers_prefix: false,
            commands: Vec::new(),
            notices: Vec::new(),
            notices_sent: 0,
            awaited: None,
            shown: None,
        }
    }

    /// Has the running Claude give keepers to its background commands. Comes before its welcome.
    pub(super) fn enable(&mut self, create: impl FnOnce() -> io::Result<Jobs>) -> io::Result<()> {
        if self.jobs.is_none() {
            self.jobs = Some(create()?);
        }
        self.offers_prefix = true;
        Ok(())
    }

    /// The first state for a mod that has just connected.
    pub(super) fn welcome(&mut self) -> State {
        self.shown = None;
        self.notices_sent = 0;
        self.awaited = None;
        self.state()
    }

    fn state(&self) -> State {
        let carried = self.commands.iter().map(|Kept { task, follower, .. }| Carried {
            id: task.id.clone(),
            description: printable(&task.description).into_owned(),
            is_running: follower.is_some(),
        });
        let prefix = if self.offers_prefix { self.jobs.as_ref().map(Jobs::prefix) } else { None };
        State { prefix, carried: carried.collect() }
    }

    /// What to send now to the mod of a Claude that is up, and is not leaving.
    pub(super) fn orders(&mut self) -> Vec<Order> {
        self.take_events();
        let mut orders = Vec::new();
        let state = self.state();
        if self.shown.as_ref() != Some(&state) {
            self.shown = Some(state.clone());
            orders.push(Order::UpdateCommands { state });
        }
        if self.notices_sent == 0 && !self.notices.is_empty() {
            self.notices_sent = self.notices.len();
            orders.push(Order::Notify { text: self.notices.join("\n") });
        }
        orders
    }

    /// Has the model told of something else that Claude is not going to tell it of.
    pub(super) fn notify(&mut self, notice: String) {
        self.notices.push(notice);
    }

    /// The notices have gone to the mod as the order `id`.
    pub(super) fn await_answer(&mut self, id: Option<u64>) {
        self.awaited = id;
    }

    /// The mod has answered the order `id`.
    pub(super) fn on_answer(&mut self, id: u64) {
        if self.awaited.take_if(|awaited| *awaited == id).is_some() {
            self.notices.drain(..std::mem::take(&mut self.notices_sent));
        }
    }

    /// The model has asked for the command with the id `task` to be stopped.
    pub(super) fn stop(&mut self, task: &str) {
        if let Some(command) = self.commands.iter_mut().find(|it| it.task.id == task) {
            command.close("[killed]");
        }
    }

    /// What a move would do now, given the `tasks` that the running Claude is known to have.
    pub(super) fn outcomes(&self, tasks: &[Task]) -> CommandOutcomes {
        let mut outcomes =
            CommandOutcomes { carried: self.running().count(), ..Default::default() };
        let mut jobs = self.jobs.as_ref().map(Jobs::all).unwrap_or_default();
        for task in tasks.iter().filter(|task| !task.is_subagent()) {
            if self.commands.iter().any(|it| it.task.id == task.id) {
                continue;
            }
            match jobs.iter().position(|job| job.is(task)) {
                Some(at) => outcomes.keepable.push((task.clone(), jobs.remove(at))),
                None if task.has_ended() => {}
                None => outcomes.ending.push(task.clone()),
            }
        }
        // No hook tells of a command until the other calls of its batch have finished.
        for job in jobs {
            let task = Task {
                id: job.task_id().unwrap_or_default().to_owned(),
                kind: if job.output.is_some() { "shell" } else { "monitor" }.to_owned(),
                description: job.command.clone(),
                command: Some(job.command.clone()),
                ..Task::default()
            };
            if job.output.is_some() {
                outcomes.keepable.push((task, job));
            } else {
                outcomes.ending.push(task);
            }
        }
        outcomes
    }

    /// Takes over what it can of `tasks`, just before Claude is ended. Returns the commands that end.
    pub(super) fn take_over(&mut self, tasks: &[Task], target_takes_them: bool) -> Vec<Task> {
        let CommandOutcomes { keepable, mut ending, .. } = self.outcomes(tasks);
        if !target_takes_them {
            ending.extend(keepable.into_iter().map(|(task, _)| task));
            ending.extend(self.stop_all());
            return ending;
        }
        let Some(jobs) = &self.jobs else { return ending };
        for (mut task, job) in keepable {
            task.output.clone_from(&job.output);
            let wake = Arc::clone(&self.wake);
            match Follower::start(jobs, &job, lifetime(&task), move || wake()) {
                Ok(follower) => {
                    self.commands.push(Kept { task, follower: Some(follower), is_new: true });
                }
                Err(_) if task.has_ended() => {}
                Err(_) => ending.push(task),
            }
        }
        ending
    }

    /// Whether `notice` is the news that a leaving Claude has killed a command which in fact runs on.
    pub(super) fn is_false_news(&self, notice: &str) -> bool {
        self.commands.iter().any(|it| it.is_new && it.task.is_called_killed_by(notice))
    }

    /// Claude has exited. Returns what the model is to be told of the commands that did not.
    pub(super) fn on_exit(&mut self) -> Option<String> {
        self.offers_prefix = false;
        for command in &mut self.commands {
            if std::mem::take(&mut command.is_new) {
                command.append(NOT_KILLED);
            }
        }
        self.take_events();
        let line = |task: &Task| {
            let output = task.output.as_ref().map(|file| format!(", output in {file}"));
            format!("- Task {} ({}){}", task.id, task.description, output.unwrap_or_default())
        };
        let lines: Vec<_> = self.running().map(line).collect();
        if lines.is_empty() {
            return None;
        }
        Some(format!(
            "The conversation has moved to another account. These tasks were kept running, so do \
             not start them again, and disregard any notice that they did not finish before the \
             previous session ended. You will be notified as before, and TaskStop takes these ids:\n{}",
            lines.join("\n")
        ))
    }

    /// Stops the commands that still run, for a Claude that cannot hear of them, and returns them.
    pub(super) fn stop_all(&mut self) -> Vec<Task> {
        self.take_events();
        let running = self.commands.extract_if(.., |command| command.follower.is_some());
        running.map(|command| command.task).collect()
    }

    fn running(&self) -> impl Iterator<Item = &Task> {
        self.commands.iter().filter(|it| it.follower.is_some()).map(|it| &it.task)
    }

    /// Turns what the commands have done into notices.
    fn take_events(&mut self) {
        for command in &mut self.commands {
            while let Some(event) = command.follower.as_ref().and_then(Follower::next_event) {
                self.notices.push(match event {
                    Event::Printed(lines) => background::event_notice(&command.task, &lines),
                    Event::Ended(ending) => command.on_end(&ending),
                });
            }
        }
    }
}

impl Kept {
    /// Returns the notice for the model.
    fn on_end(&mut self, ending: &Ending) -> String {
        let (status, how) = match ending {
            Ending::Exited { code: 0, .. } => ("completed", "completed (exit code 0)".to_owned()),
            Ending::Exited { code, errors } => {
                ("failed", format!("failed with exit code {code}\n{errors}"))
            }
            Ending::Expired => ("killed", "expired; start it again if it is needed".to_owned()),
            Ending::TooMuchOutput => ("killed", "was stopped for too much output".to_owned()),
        };
        match ending {
            Ending::Exited { code, .. } => self.close(&format!("[exited with code {code}]")),
            Ending::Expired | Ending::TooMuchOutput => self.close("[killed]"),
        }
        background::end_notice(&self.task, status, how.trim_end())
    }

    /// Stops the command if it still runs, and ends its output with `last_line`, as Claude does.
    fn close(&mut self, last_line: &str) {
        if self.follower.take().is_some() {
            self.append(last_line);
        }
    }

    fn append(&self, line: &str) {
        let Some(output) = &self.task.output else { return };
        if let Ok(mut file) = fs_err::OpenOptions::new().append(true).open(output) {
            let _ = writeln!(file, "{line}");
        }
    }
}

/// How much longer `task` may run, if it is a monitor.
fn lifetime(task: &Task) -> Option<Duration> {
    if !task.is_monitor() {
        return None;
    }
    let Some(expires_at) = task.expires_at else { return Some(LONGEST_MONITOR) };
    let left = Duration::try_from(expires_at.duration_since(Timestamp::now()));
    Some(left.unwrap_or_default().min(LONGEST_MONITOR))
}
