//! The machine's commands that are the same for every host.

use switch_claude::holds::{self, Stale};
use switch_machine::{Caveat, Command, Line, Move, Observation, Resume, Start};
use switch_select::remember;

use super::Launcher;
use crate::Error;
use crate::host::{Host, Services};
use crate::jobs::{brief, evaluate, preflight};

impl<H: Host> Launcher<'_, H> {
    pub(super) fn carry_out(&mut self, command: Command) {
        match command {
            Command::Answer { id, answer } => self.answer(id, answer),
            Command::Start(start) => {
                self.folder.hold();
                self.start(start);
                self.folder.release_all();
            }
            Command::NoteChoice => note_choice(&mut self.services, true),
            Command::Preflight { job, request } => {
                self.folder.hold();
                let leaving = self.host.leaving(&mut self.services);
                self.services.job(move |context| {
                    let outcome = preflight::check(context, &request, &*leaving).map(Box::new);
                    Some(Observation::Checked { job, outcome })
                });
            }
            Command::Evaluate { job, input } => {
                let question = self.question(input);
                self.services.job(move |context| Some(evaluate::run(context, job, &question)));
            }
            Command::SaveBrief { job, text } => {
                let conversation = self.host.conversation().cloned().unwrap_or_default();
                let account = self.services.account.id.clone();
                self.services.job(move |context| {
                    let outcome = brief::save(&context.state, &account, &conversation, text);
                    Some(Observation::BriefSaved { job, outcome })
                });
            }
            Command::Strand { resume, code } => {
                let Services { context, account, .. } = &self.services;
                let selector = resume.as_ref().map(|resume| context.selector(account, resume));
                let error = Error::stranded(&account.name, selector, code);
                self.services.end(Err(error));
            }
            Command::Stop(Some(_)) => {
                // Without it the user's SessionEnd hooks run, which must not stop the move.
                let _ = switch_files::write_cache(&self.services.context.leaving_mark(), b"");
                self.host.carry_out(command, &mut self.services);
            }
            Command::Submit(Line::Clear(_)) => {
                self.services.spending.hand_on();
                self.host.carry_out(command, &mut self.services);
            }
            Command::Exit(code) => self.services.end(Ok(code)),
            command => self.host.carry_out(command, &mut self.services),
        }
    }

    fn start(&mut self, mut start: Box<Start>) {
        let _ = fs_err::remove_file(self.services.context.leaving_mark());
        if start.rollback.is_none()
            && let Err(cause) = self.copy_folders(&start.planned)
        {
            start.planned.caveats.push(Caveat::FoldersNotCopied(cause.to_string()));
        }
        let (services, planned) = (&mut self.services, &start.planned);
        if start.account().id != planned.from.id {
            services.is_on_chosen_account = planned.cause.is_by_hand();
        }
        let conversation = planned.resume.as_ref().map(|it| it.id.as_str());
        let context = services.context.leaving(&planned.from, conversation);
        let context = context.reading(start.account(), planned.resume.as_ref());
        services.context = context.following(planned.folder.as_deref()).unwrap_or(context).into();
        let registry = services.context.registry();
        services.account = registry.get(&start.account().id).unwrap_or(start.account()).clone();
        if let Some(Resume { id, .. }) = &planned.resume {
            // Before Claude is up, or its first prompt could be held as another pool's.
            let _ = services.context.state.record_conversation(id, &services.account.id);
        } else {
            // A conversation with no message begins anew, under another id.
            services.spending.hand_on();
        }
        self.host.start(start, services);
    }

    /// Gives the target of `planned` the conversation's task list, shell environment and backups.
    fn copy_folders(&mut self, planned: &Move) -> std::io::Result<()> {
        let first = self.first_conversation.take();
        let Some(Resume { id, .. }) = &planned.resume else { return Ok(()) };
        let is_return = self.copied_from.contains(&(planned.to.id.clone(), id.clone()));
        let stale = if is_return { Stale::Delete } else { Stale::Keep };
        let [from, to] = [&planned.from, &planned.to].map(|it| self.services.context.dir(it));
        holds::copy_folders([&from, &to], [first.as_ref().unwrap_or(id), id], stale)?;
        self.copied_from.insert((planned.from.id.clone(), id.clone()));
        Ok(())
    }
}

/// The user has chosen the account that Claude is on, `by_name` or by leaving the choice to us.
pub(super) fn note_choice<E: Send + 'static>(services: &mut Services<E>, by_name: bool) {
    let id = services.account.id.clone();
    if by_name && evaluate::is_over_threshold(&services.context, &services.config.auto, &id) {
        services.observe(Observation::ChosenOverThreshold);
    }
    services.write_later(move |context| {
        remember::chosen(&context.state, &id, context.cwd.as_deref()).map(drop)
    });
}
