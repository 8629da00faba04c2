//! Carrying out the machine's commands.

use jiff::Timestamp;
use switch_machine::{Command, JobId, Notice, Observation, Refusal, Resume, RuleInput};

use super::relay::Ending;
use super::{Hold, Host, Message};
use crate::Error;
use crate::context::LaunchContext;
use crate::host::{jobs, notices};

impl Host<'_> {
    pub(super) fn carry_out(&mut self, command: Command) {
        match command {
            Command::Answer { id, answer } => self.answer(id, answer),
            Command::HoldInput => self.hold = Hold::Asked,
            Command::ReleaseInput => self.hold = Hold::Free,
            Command::Stop(_) => {
                self.relay.leave();
                self.claude.stop();
            }
            Command::Kill => self.claude.kill(),
            Command::Start(start) => self.start(start),
            Command::NoteChoice => self.note_choice(),
            Command::Preflight { job, request } => self.preflight(job, request),
            Command::Evaluate { job, input } => {
                let question = self.question(input);
                self.job(move |context| Some(jobs::evaluated(context, job, &question)));
            }
            Command::FindLimit { job, .. } => self.find_limit(job),
            Command::Strand { resume, code } => self.strand(resume.as_ref(), code),
            Command::Exit(code) => self.outcome = Some(Ok(code)),
            // This host reports no checkpoint, has no ability for the rest, and refuses sign-ins.
            Command::Proceed(_)
            | Command::Retry(_)
            | Command::EndTurn(_)
            | Command::Submit(_)
            | Command::Collect(_)
            | Command::SaveBrief { .. }
            | Command::SignIn(_) => {}
        }
    }

    /// Runs `work` on a thread, and gives the machine the result that it ends in.
    pub(super) fn job(
        &self,
        work: impl FnOnce(&LaunchContext) -> Option<Observation> + Send + 'static,
    ) {
        let (context, sender, run) =
            (self.context.clone(), self.sender.clone(), self.claude.number);
        std::thread::spawn(move || {
            work(&context)
                .map(|result| sender.send(Message::Job { run, result: result.into() }).is_ok())
        });
    }

    pub(super) fn question(&self, input: RuleInput) -> jobs::Question {
        let (account, auto) = (self.account.id.clone(), self.config.auto.clone());
        let model = self.relay.model().map(str::to_owned);
        jobs::Question { input, account, auto, model, resend: None, claims: true }
    }

    /// The stream has named the limit already.
    fn find_limit(&mut self, job: JobId) {
        let limit = match self.relay.ending().clone() {
            Ending::AtLimit(limit) if self.machine.login_is_overridden() => Some(limit.kind),
            Ending::AtLimit(limit) => {
                Some(jobs::record(&self.context.state, &self.account.id, limit))
            }
            Ending::Normally | Ending::Unanswered => None,
        };
        self.observe(Observation::LimitFound { job, limit });
        if !self.relay.is_withholding() {
            self.observe(Observation::TurnGivenUp);
        }
    }

    fn note_choice(&mut self) {
        let (context, id) = (self.context.clone(), self.account.id.clone());
        if jobs::is_over_threshold(&context, &self.config.auto, &id) {
            self.observe(Observation::ChosenOverThreshold);
        }
        let earlier = self.background_write.take();
        self.background_write = Some(std::thread::spawn(move || {
            earlier.into_iter().for_each(|write| drop(write.join()));
            if let Err(error) = jobs::note_chosen(&context, &id) {
                context.state.log(Timestamp::now(), &error.to_string());
            }
        }));
    }

    fn strand(&mut self, resume: Option<&Resume>, code: i32) {
        let selector = resume.map(|resume| self.selector(resume));
        self.outcome = Some(Err(Error::stranded(&self.account.name, selector, code)));
        self.claude.exit = None;
    }

    pub(super) fn make_known(&mut self, notice: &Notice) {
        (self.on_notice)(notice);
        if let Notice::SwitchRefused { refusal: Refusal::Host(why), unattended: true } = notice
            && *why != self.refused
        {
            (self.on_line)(why);
            self.refused.clone_from(why);
        }
        let line = notices::publish(&self.context, notice);
        notices::log(&self.context, &self.account, &line);
        if switch_words::is_alert(notice) {
            notices::notify(&self.context, &self.config, &format!("switchctl: {line}"));
        }
    }
}
