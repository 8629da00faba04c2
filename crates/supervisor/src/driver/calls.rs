//! Requests on the socket: who may make them, and which event each becomes.

use jiff::Timestamp;
use switch_claude::hook::{Answer, Input, Kind};
use switch_claude::process;
use switch_logins::identity;
use switch_protocol::{Call, Control, Origin, Reply, Request};

use super::Driver;
use crate::machine::Event;

impl Driver {
    pub(super) fn answer(&mut self, call: Call) {
        let (origin, event) = match call.request.clone() {
            Request::Hook { origin, input, blocked } => {
                (Some(origin), Event::Hook { input, blocked })
            }
            Request::BriefPart { origin, part } => (Some(origin), Event::BriefPart(part)),
            Request::Report(report) => (None, Event::Report(report)),
            Request::Switch { origin, switch } => {
                (origin, Event::Switch { switch, inside: origin.is_some() })
            }
            Request::Control { origin, control } => (origin, Event::Control(control)),
        };
        if let Some(reason) = origin.and_then(|origin| self.why_not_ours(origin)) {
            return call.reply(Reply::Refused(reason.to_owned()));
        }
        match &event {
            Event::Hook { input, .. } => self.note_login(input),
            Event::Control(Control::Refresh) => self.follow_rename(),
            _ => {}
        }
        self.call = Some(call);
        self.feed(event);

        // The machine had nothing to say to it.
        let Some(call) = self.call.take() else { return };
        match &call.request {
            Request::Report(_) => call.reply(Reply::Record(Box::new(self.record()))),
            Request::Hook { input, .. }
                if input.kind == Kind::SessionStart && !self.run.greeting.is_empty() =>
            {
                call.reply(Reply::Answer(Answer::Show(
                    std::mem::take(&mut self.run.greeting).join("\n"),
                )));
            }
            _ => call.reply(Reply::Done),
        }
    }

    /// Every process below our Claude has our pid in its environment, other Claudes included.
    fn why_not_ours(&mut self, origin: Origin) -> Option<&'static str> {
        if !origin.attended {
            return Some(
                "this conversation runs in the background, or in print mode, where the launcher \
                 cannot move it\nhint: stop it, and run `claude-NAME --resume` in a terminal",
            );
        }
        let below_us =
            |child: &switch_terminal::Child| process::is_within(origin.claude_pid, child.pid());
        if self.run.claude_pid.is_none() && self.run.child.as_ref().is_some_and(below_us) {
            self.run.claude_pid = Some(origin.claude_pid);
        }
        (self.run.claude_pid != Some(origin.claude_pid)).then_some(
            "this Claude is not the one that the launcher started, but runs inside or after it\n\
             hint: leave it, and run `claude-NAME --resume`",
        )
    }

    fn note_login(&self, input: &Input) {
        if self.machine.overrides_login() {
            return;
        }
        // The cache is only a cache: without it, Claude is asked.
        if input.failed_to_authenticate() {
            let _ = identity::note_rejected(&self.context.state, &self.account, Timestamp::now());
        } else if input.kind == Kind::Stop {
            let _ = identity::note_working(&self.context.state, &self.account);
        }
    }

    fn follow_rename(&mut self) {
        if let Some(account) =
            self.context.registry().get(&self.account.id).filter(|it| it.name != self.account.name)
        {
            self.account = account.clone();
        }
    }
}
