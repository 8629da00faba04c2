//! Stopping a background session and resuming it, each by a command of Claude's own.

use std::ffi::OsString;
use std::process::Stdio;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use switch_claude::args::RESUME;
use switch_claude::claude_mod::ChipKind;
use switch_claude::job::{self, Job};
use switch_claude::{hook, transcript};
use switch_machine::{Caveat, GoOn, Observation, Start};
use switch_protocol::{Reply, words};
use switch_registry::Account;
use switch_types::describe;

use super::{Event, JobHost, Life, Services};
use crate::context::LaunchContext;
use crate::drafts::save_text;
use crate::shell_folder::ShellFolder;

/// How long a command of Claude's may take, and then the job that it has started to come up.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(60);

/// A job that is being resumed.
pub(super) struct Arrival {
    start: Box<Start>,
    /// The id that it had on the account that it leaves.
    old_id: String,
    /// The account listed it already, and that record has been set aside.
    has_set_aside: bool,
    /// Claude's command has succeeded, and the job has to be up by this time.
    due_by: Option<Duration>,
}

/// Runs Claude on `account`. What it has said is returned on one line, as an error if it failed.
fn run(context: &LaunchContext, account: &Account, args: &[OsString]) -> Result<String, String> {
    let claude = context.claude().map_err(|error| describe(&error))?;
    let mut command = claude.command(&context.env_of(account));
    if let Some(cwd) = &context.cwd {
        command.current_dir(cwd);
    }
    command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().map_err(|cause| cause.to_string())?;
    let (pid, (done, ending)) = (child.id(), mpsc::channel());
    std::thread::spawn(move || done.send(child.wait_with_output()));
    let Ok(output) = ending.recv_timeout(COMMAND_TIMEOUT) else {
        switch_process::kill(pid);
        return Err("it did not answer".to_owned());
    };
    let output = output.map_err(|cause| cause.to_string())?;
    let said = [output.stderr, output.stdout].join(&b' ');
    let said = Vec::from_iter(String::from_utf8_lossy(&said).split_whitespace().map(str::to_owned));
    if output.status.success() { Ok(said.join(" ")) } else { Err(said.join(" ")) }
}

fn stop(context: &LaunchContext, account: &Account, id: &str) -> Result<String, String> {
    run(context, account, &[job::STOP.into(), id.into()])
}

/// Has the host told of what `work` ends in, which is done for the account that the job is on.
fn in_the_background(
    services: &Services,
    work: impl FnOnce(&LaunchContext, &Account) -> Event + Send + 'static,
) {
    let (context, account) = (Arc::clone(&services.context), services.account.clone());
    let send = services.events();
    std::thread::spawn(move || send(work(&context, &account)));
}

impl JobHost {
    /// Does what is left of the move to `here`, in case its launcher was killed before the arrival.
    pub(super) fn finish_last_move(&mut self, context: &LaunchContext, here: &Account) {
        self.resuming = context.settings_of_last_move();
        if self.resuming.is_none() {
            return;
        }
        for other in context.registry().accounts().iter().filter(|it| it.id != here.id) {
            let dir = context.dir(other);
            for old in Job::all(&dir) {
                if old.is_stopped() && old.conversation() == self.conversation.id {
                    let _ = job::set_aside(&dir, &old.id);
                }
            }
        }
    }

    pub(super) fn leave(&mut self, services: &mut Services) {
        // What the user has stopped or removed in the meantime stays so.
        let Some(job) = Job::of(&self.dir, &self.id).filter(|job| !job.is_stopped()) else {
            return services.end(Ok(0));
        };
        // A Claude that has only just come up has no mod to ask, and has not left the last folder.
        let last = transcript::shell_folder(&self.conversation.transcript).map(|it| it.0);
        let earlier = self.reported_folder.take().filter(|it| Some(it) == last.as_ref());
        self.reported_folder = self.held.as_ref().and_then(|held| held.cwd.clone()).or(earlier);
        if let Some(held) = self.held.take() {
            services.context = services.context.granting(&held).into();
            if !held.draft.text.is_empty() {
                let images = held.draft.chips().filter(|chip| chip.kind == ChipKind::Image);
                let files = images.filter_map(|chip| held.image(chip.number)).map(String::from);
                let parts = Vec::from_iter([held.draft.text.clone()].into_iter().chain(files));
                let line = save_text(&parts.join("\n"), services);
                warn(&line, services);
            }
        }
        self.record = job;
        // Claude lists a job with no name by its first prompt, which a resume does not give it.
        self.record.name = self.record.name.take().or_else(|| self.title());
        self.life = Life::Leaving { is_stopped: false };
        let id = self.id.clone();
        in_the_background(services, move |context, it| Event::Stopped(stop(context, it, &id)));
    }

    pub(super) fn on_stopped(&mut self, outcome: Result<String, String>, services: &mut Services) {
        self.claude.look(&self.dir, services.now());
        match outcome {
            Err(said) if !self.claude.has_ended() => {
                warn(&words::job::not_stopped(&said), services);
                services.end(Ok(1));
            }
            // The user has removed it in the meantime.
            _ if Job::of(&self.dir, &self.id).is_none() => services.end(Ok(0)),
            _ => self.life = Life::Leaving { is_stopped: true },
        }
    }

    pub(super) fn resume(&mut self, mut start: Box<Start>, services: &mut Services) {
        let old_id = self.record.id.clone();
        let is_rollback = start.rollback.is_some();
        self.dir = services.context.dir(&services.account);
        self.id = if is_rollback { &old_id } else { job::id_for(&self.conversation.id) }.to_owned();
        self.prepare_greeting(&start, services);
        let words = self.words_to_resume(&mut start, services);
        let set_aside = match &words {
            Ok(_) if !is_rollback => job::set_aside(&self.dir, &self.id),
            _ => Ok(false),
        };
        let has_set_aside = matches!(set_aside, Ok(true));
        let from = services.context.dir(&start.planned.from);
        if let Err(cause) = job::copy_scratch((&from, &old_id), (&self.dir, &self.id)) {
            start.planned.caveats.push(Caveat::FoldersNotCopied(cause.to_string()));
        }
        self.life = Life::Arriving(Arrival { start, old_id, has_set_aside, due_by: None });
        let words = set_aside.and(words).map_err(|cause| cause.to_string());
        in_the_background(services, move |context, account| {
            let said = words.and_then(|words| run(context, account, &words));
            Event::Started(said.and_then(|said| match job::copy_in(&said) {
                Some(copy) => stop(context, account, copy).and(Err(said.clone())),
                None => Ok(()),
            }))
        });
    }

    /// With no option, Claude wakes a job that it lists as it was. That is how a move goes back.
    fn words_to_resume(
        &mut self,
        start: &mut Start,
        services: &Services,
    ) -> std::io::Result<Vec<OsString>> {
        let (context, account) = (&services.context, &services.account);
        let mut words = Vec::from([job::OPTION, RESUME, &self.conversation.id].map(OsString::from));
        let plan = context.carry_plan(&start.planned, account).unwrap_or_else(|cause| {
            warn(&words::plan_stays(&cause.to_string()), services);
            None
        });
        if start.go_on == Some(GoOn::ResumeTurn) && (start.rollback.is_some() || plan.is_some()) {
            start.go_on = Some(GoOn::Prompt(services.config.auto.prompt.clone()));
        }
        self.resuming = None;
        if start.rollback.is_none() {
            let (options, resuming) = context.job_options(&self.record, account, start)?;
            words.extend(options);
            self.resuming = resuming;
        }
        self.is_prompt_untaken = matches!(start.go_on, Some(GoOn::Prompt(_)));
        if let Some(GoOn::Prompt(prompt)) = &start.go_on {
            let note = plan.map(|path| words::for_model::plan_moved(path.as_str()));
            let prompt = Vec::from_iter([prompt.clone()].into_iter().chain(note)).join("\n\n");
            words.extend(["--".into(), prompt.into()]);
        }
        Ok(words)
    }

    fn prepare_greeting(&mut self, start: &Start, services: &Services) {
        self.for_the_model.clear();
        let mut folder = self.reported_folder.clone();
        for caveat in &start.planned.caveats {
            match caveat {
                Caveat::ShellLeaves { folder: last, .. } => _ = folder.get_or_insert(last.into()),
                Caveat::OtherVariables(names) if start.rollback.is_none() => {
                    self.for_the_model.push(words::for_model::other_variables(names));
                }
                _ => {}
            }
        }
        if let Some(folder) = folder.filter(|it| Some(it) != start.planned.folder.as_ref()) {
            self.shell_folder = ShellFolder::left(&folder);
            let has_mod = services.context.may_load_mod(&services.account);
            self.for_the_model.extend(self.shell_folder.take_note(has_mod));
        }
    }

    /// The reply to a SessionStart hook.
    pub(super) fn greeting(&mut self) -> Reply {
        match std::mem::take(&mut self.for_the_model).join("\n\n") {
            notes if notes.is_empty() => Reply::Done,
            notes => Reply::Answer(hook::Answer::Context(notes)),
        }
    }

    pub(super) fn on_started(&mut self, outcome: Result<(), String>, services: &mut Services) {
        let Life::Arriving(arrival) = &mut self.life else { return };
        match outcome {
            Ok(()) => arrival.due_by = Some(services.now() + COMMAND_TIMEOUT),
            Err(said) => self.give_up(&said, services),
        }
    }

    /// Tells the machine once the job is up on the account, or is not going to be.
    pub(super) fn watch_arrival(&mut self, services: &mut Services) {
        let Life::Arriving(Arrival { due_by, .. }) = &self.life else { return };
        if !self.claude.has_ended() {
            return self.arrive(services);
        }
        let Some(due_by) = *due_by else { return };
        let job = Job::of(&self.dir, &self.id).unwrap_or_default();
        let is_late = services.now() >= due_by;
        if is_late && job.is_stopped() {
            // The user has stopped it before it was up.
            services.end(Ok(0));
        } else if is_late || job.has_failed() {
            self.give_up(&job.detail, services);
        }
    }

    fn arrive(&mut self, services: &mut Services) {
        let Life::Arriving(Arrival { start, old_id, .. }) =
            std::mem::replace(&mut self.life, Life::Running)
        else {
            return;
        };
        let mut planned = start.planned;
        // Woken there, it would write to the same conversation, and removed, take the worktree along.
        if (planned.from.id != services.account.id || old_id != self.id)
            && let Err(cause) = job::set_aside(&services.context.dir(&planned.from), &old_id)
        {
            services.log(&cause.to_string());
        }
        if start.rollback.is_some() {
            planned.caveats.retain(|caveat| !caveat.is_about_the_target());
        }
        for (caveat, line) in planned.caveats.iter().zip(words::caveats(&planned)) {
            match caveat {
                Caveat::CommandsEnd(_)
                | Caveat::LoopEnds
                | Caveat::OtherVariables(_)
                | Caveat::ShellLeaves { returns: false, .. }
                | Caveat::SubagentsFailed(_)
                | Caveat::TurnRestricted(_) => warn(&line, services),
                _ => services.log(&line),
            }
        }
        self.was_attached = false;
        services.observe(Observation::Ready { has_messages: true });
    }

    /// Leaves the account as it was before Claude `said` that it would not resume the job there.
    fn give_up(&mut self, said: &str, services: &mut Services) {
        let Life::Arriving(arrival) = std::mem::replace(&mut self.life, Life::Running) else {
            return;
        };
        // A job that is late must not come up beside the one that goes back.
        if arrival.start.rollback.is_none() && Job::of(&self.dir, &self.id).is_some() {
            let _ = stop(&services.context, &services.account, &self.id);
            if !arrival.has_set_aside {
                let _ = job::set_aside(&self.dir, &self.id);
            }
        }
        if arrival.has_set_aside
            && let Err(cause) = job::put_back(&self.dir, &self.id)
        {
            services.log(&cause.to_string());
        }
        let line = words::job::not_resumed(&services.account.name, said);
        warn(&line, services);
        self.refusals.push((services.account.id.clone(), line));
        self.life = Life::Gone;
        services.on_exit(1, false);
    }
}

/// Nobody is looking at a job, so what its user has to know goes to `notify.command` too.
pub(super) fn warn(line: &str, services: &Services) {
    services.log(line);
    services.notify(line);
}
