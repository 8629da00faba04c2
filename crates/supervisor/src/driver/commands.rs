//! Carrying out the machine's commands.

use std::time::Duration;

use switch_claude::module::ToMod;
use switch_claude::queue::By;
use switch_claude::{process, screen};
use switch_machine::{Activity, Command, JobId, Move, Observation, PreflightRequest, RuleInput};

use super::conversation::OnDisk;
use super::{Driver, briefs, jobs, note, preflight};
use crate::host;

/// How long a Claude that was asked to exit has, before it is ended from outside.
const EXIT_FOLLOWS: Duration = Duration::from_secs(3);

impl Driver<'_> {
    pub(super) fn carry_out(&mut self, command: Command) {
        match command {
            Command::Answer { id, answer } => self.answer(id, answer),
            Command::Proceed(id) => {
                self.release_hook(id);
                self.claude.module.release(id, false);
            }
            Command::Retry(id) => self.claude.module.release(id, true),
            Command::EndTurn(id) => self.end_turn(id),
            Command::HoldInput => self.hold_input(),
            Command::ReleaseInput => self.release_input(),
            Command::Submit(line) => self.submit(line),
            Command::Collect(job) => self.claude.module.collect(job),
            Command::Stop(planned) => self.stop(planned),
            Command::Kill => {
                self.claude.child.iter().for_each(|child| child.kill_tree(process::is_daemon));
            }
            Command::SignIn(planned) => self.sign_in(&planned),
            Command::Start(start) => self.start(start),
            Command::NoteChoice => self.note_choice(true),
            Command::Preflight { job, request } => self.preflight(job, request),
            Command::Evaluate { job, input } => {
                let question = self.question(input);
                self.job(move |context| Some(jobs::evaluated(context, job, &question)));
            }
            Command::FindLimit { job, shown } => self.find_limit(job, shown),
            Command::SaveBrief { job, text } => {
                let conversation = self.claude.conversation.current().cloned().unwrap_or_default();
                let account = self.account.id.clone();
                self.job(move |context| {
                    let outcome = briefs::save(&context.state, &account, &conversation, text);
                    Some(Observation::BriefSaved { job, outcome })
                });
            }
            Command::Strand { resume, code } => self.strand(resume.as_ref(), code),
            Command::Exit(code) => {
                self.print_what_is_left();
                self.outcome = Some(Ok(code));
            }
        }
    }

    pub(super) fn on_result(&mut self, result: Observation) {
        if let Observation::LimitFound { limit, .. } = &result
            && !limit.as_ref().is_some_and(|kind| kind.opens_a_menu())
        {
            self.claude.menu.expect_none();
        }
        // Whoever asks for a move is warned in the answer.
        if let Observation::Checked { outcome: Ok(planned), .. } = &result
            && let Some(text) =
                switch_words::warning(planned).filter(|_| !planned.cause.is_by_hand())
        {
            self.log(&text);
            self.claude.module.send(ToMod::Show { text });
        }
        self.observe(result);
    }

    pub(super) fn question(&self, input: RuleInput) -> jobs::Question {
        jobs::Question {
            input,
            account: self.account.id.clone(),
            model: self.claude.conversation.model().map(str::to_owned),
            auto: self.config.auto.clone(),
            resend: self.claude.conversation.resend(),
            claims: true,
        }
    }

    fn find_limit(&mut self, job: JobId, shown: bool) {
        let (conversation, failure) = (&self.claude.conversation, self.claude.module.failure);
        let (account, model) = (self.account.id.clone(), conversation.model().map(str::to_owned));
        let transcript = conversation.current().cloned().unwrap_or_default().transcript;
        let since = conversation.failed_since();
        self.job(move |context| {
            let limit = match shown {
                true => jobs::limit_in_transcript(&context.state, &account, &transcript, since),
                false => jobs::limit_in_figures(context, &account, model.as_deref(), failure),
            };
            Some(Observation::LimitFound { job, limit })
        });
    }

    fn preflight(&mut self, job: JobId, request: PreflightRequest) {
        let claude = &mut self.claude;
        if claude.activity() == Activity::Idle {
            claude.conversation.forget_tasks();
        }
        claude.conversation.follow_cd();
        // A rewind and a fork are written down only with the conversation's next line.
        let size = claude.conversation.size();
        let is_missing = size.is_none() && claude.conversation.on_disk() == OnDisk::Messages;
        let saves = claude.module.is_linked()
            && (std::mem::take(&mut claude.module.is_unsaved) || is_missing);
        if saves {
            claude.module.send(ToMod::Save);
        }
        let source = preflight::Source {
            conversation: claude.conversation.clone(),
            longer_than: saves.then_some(size.unwrap_or_default()),
            claude_pid: claude.pid.unwrap_or_default(),
            has_mod: claude.module.is_linked(),
            commands: self.kept.outcomes(self.claude.conversation.tasks()),
        };
        self.job(move |context| {
            let outcome = host::preflight::check(context, &request, &source).map(Box::new);
            Some(Observation::Checked { job, outcome })
        });
    }

    fn stop(&mut self, planned: Option<Box<Move>>) {
        let Some(planned) = planned else {
            return self.claude.child.iter().for_each(|child| child.terminate());
        };
        let (commands, mut tasks): (Vec<_>, Vec<_>) =
            self.claude.conversation.tasks().iter().cloned().partition(|it| !it.is_subagent());
        tasks.extend(self.kept.take_over(&commands, self.context.may_keep_commands(&planned.to)));
        self.terminal.hide_output_from(screen::RESUME_ADVICE);
        // Windows has no signal that lets a program finish its writes.
        if !self.has_pty() && self.claude.module.is_linked() {
            let ids = commands.into_iter().map(|it| it.id);
            // That command joins the queue too, and is nothing to carry.
            self.claude.module.contents.note_entered(String::new(), By::Mod);
            self.claude.module.send(ToMod::Exit { tasks: ids.collect() });
            self.claude.module.deadline = Some(self.now() + EXIT_FOLLOWS);
        } else {
            self.claude.child.iter().for_each(|child| child.terminate());
        }
        let has_mod = self.claude.module.is_linked();
        self.carried.for_the_model.extend(note::ended_tasks(&tasks, has_mod));
        self.claude.leaving = Some(planned.clone());
        self.background_write(move |context| note::write(context, &planned, &tasks));
    }

    /// Ends a Claude that has let the time pass in which it was to exit by itself.
    pub(super) fn terminate_when_due(&mut self) {
        let now = self.now();
        if self.claude.leaving.is_some()
            && self.claude.module.deadline.take_if(|at| *at <= now).is_some()
        {
            self.claude.child.iter().for_each(|child| child.terminate());
        }
    }
}
