//! Requests on the socket: who may make them, and how each is answered.

use switch_claude::hook::Kind;
use switch_machine::{Answer, Cause, Observation, Order, RequestId, RuleInput};
use switch_protocol::{Call, Origin, Reply, Request};
use switch_types::vars;

use super::{Driver, Message};
use crate::host::answers;
use crate::host::jobs::Question;

impl Driver<'_> {
    pub(super) fn on_call(&mut self, call: Call) {
        let origin = match &call.request {
            Request::Hook { origin, .. }
            | Request::BriefPart { origin, .. }
            | Request::Link { origin } => Some(*origin),
            Request::Switch { origin, .. } | Request::Control { origin, .. } => *origin,
            Request::Report(_) => None,
        };
        if let Some(reason) = origin.and_then(|origin| self.why_not_ours(origin, &call.request)) {
            return call.reply(Reply::Refused(reason.to_owned()));
        }
        match call.request.clone() {
            Request::Hook { input, blocked, .. } => self.on_hook(&input, blocked, call),
            Request::BriefPart { part, .. } => call.reply(self.brief_part(part)),
            Request::Link { origin } => self.link_mod(origin.claude_pid, call),
            Request::Report(report) => {
                let tokens = report.tokens;
                let context =
                    report.context.map(|share| switch_machine::ContextSize { share, tokens });
                if let Some(replied) = self.claude.conversation.take_report(report) {
                    self.observe(Observation::ContextChanged(context));
                    let is_free =
                        self.claude.conversation.take_free_moment() && self.config.auto.move_early;
                    self.observations
                        .extend((replied || is_free).then_some(Observation::UsageChanged));
                }
                self.claude.reports.push(call);
            }
            Request::Switch { origin, switch } => {
                let id = self.park(call);
                self.observe(Observation::Requested { id, switch, inside: origin.is_some() });
            }
            Request::Control { control: order, .. } => {
                if order == Order::Refresh {
                    self.follow_rename();
                }
                let id = self.park(call);
                self.observe(Observation::Ordered { id, order });
            }
        }
    }

    pub(super) fn next_request(&mut self) -> RequestId {
        self.last_request += 1;
        RequestId(self.last_request)
    }

    /// Keeps `call` until the machine answers the id that is returned.
    pub(super) fn park(&mut self, call: Call) -> RequestId {
        let id = self.next_request();
        self.calls.insert(id, call);
        id
    }

    pub(super) fn answer_waiting_calls(&mut self) {
        for call in std::mem::take(&mut self.claude.reports) {
            call.reply(Reply::Record(Box::new(self.record())));
        }
    }

    /// Every process below our Claude has our pid in its environment, other Claudes included.
    fn why_not_ours(&mut self, origin: Origin, request: &Request) -> Option<&'static str> {
        if !origin.attended {
            return Some(
                "this conversation runs in the background, or in print mode, where the launcher \
                 cannot move it\nhint: stop it, and run `claude-NAME --resume` in a terminal",
            );
        }
        // On Windows a Claude that relaunches itself, as for `/tui`, has a new pid. Its mod says
        // hello once the old one has gone, and it resumes the same conversation.
        let current = self.claude.conversation.current();
        let has_relaunched = match request {
            Request::Link { .. } => !self.claude.module.is_linked(),
            Request::Hook { input, .. }
                if input.kind == Kind::SessionStart && input.is_resume() =>
            {
                current.is_some_and(|it| it.id == input.session_id)
            }
            _ => false,
        };
        let is_below_us = |child: &switch_terminal::Child| {
            switch_process::is_within(origin.claude_pid, child.pid())
        };
        if self.claude.pid != Some(origin.claude_pid)
            && (self.claude.pid.is_none() || has_relaunched)
            && self.claude.child.as_ref().is_some_and(is_below_us)
        {
            self.claude.pid = Some(origin.claude_pid);
        }
        (self.claude.pid != Some(origin.claude_pid)).then_some(
            "this Claude is not the one that the launcher started, but runs inside or after it\n\
             hint: leave it, and run `claude-NAME --resume`",
        )
    }

    fn follow_rename(&mut self) {
        if let Some(account) = self.context.registry().get(&self.account.id) {
            self.account.name = account.name.clone();
        }
    }

    pub(super) fn answer(&mut self, id: RequestId, answer: Answer) {
        let Some(call) = self.calls.remove(&id) else { return };
        let Answer::Switching { planned, waiting_for } = answer else {
            let question = self.question(RuleInput::default());
            return self.job(move |context| {
                call.reply(answers::reply(context, answer, |input| Question { input, ..question }));
                None
            });
        };
        let is_for_the_mod = planned.cause == Cause::SlashCommand && self.claude.module.is_linked();
        let text = match waiting_for {
            // The next Claude says it all in a moment.
            None if is_for_the_mod => String::new(),
            _ => answers::switching(&planned, waiting_for, self.wants_colour() && !is_for_the_mod),
        };
        let text = answers::with_warning(text, &planned);
        let (sender, run) = (self.sender.clone(), self.claude.number);
        call.reply_then(Reply::Accepted(text), move |heard| {
            let result = Box::new(Observation::HungUp { id, heard });
            drop(sender.send(Message::Job { run, result }));
        });
    }

    pub(super) fn wants_colour(&self) -> bool {
        self.context.env.get(vars::NO_COLOR).is_none()
    }
}
