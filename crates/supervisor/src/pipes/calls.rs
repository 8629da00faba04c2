//! Requests on the socket, and `/switch` lines in the stream.

use std::process::{Command, Stdio};

use switch_claude::module::SLASH;
use switch_machine::{Answer, Observation, Order, RequestId, RuleInput, Start};
use switch_protocol::{Call, Origin, Reply, Request};
use switch_types::vars;

use super::{Host, Message};
use crate::context::program;
use crate::host::answers;
use crate::host::jobs::Question;

/// A `/switch` line. It is answered when all that it asked for is over.
pub(super) struct Slash {
    message: Vec<u8>,
    /// What the command printed, once it has ended.
    said: Option<String>,
    /// The line of that which announced a move, and what came of the move.
    announced: String,
    arrival: Option<String>,
}

impl Slash {
    pub(super) fn on_arrival(&mut self, start: &Start) {
        let mut lines = vec![switch_words::arrival(start, false)];
        if start.rollback.is_none() {
            lines.extend(switch_words::caveats(&start.planned));
        }
        self.arrival = Some(lines.join("\n"));
    }
}

impl Host<'_> {
    pub(super) fn on_call(&mut self, call: Call) {
        self.last_request += 1;
        let id = RequestId(self.last_request);
        let (origin, observation) = match call.request.clone() {
            Request::Switch { origin, switch } => {
                (origin, Observation::Requested { id, switch, inside: origin.is_some() })
            }
            Request::Control { origin, control: order } => {
                if let (Order::Refresh, Some(it)) =
                    (order, self.context.registry().get(&self.account.id))
                {
                    self.account.name = it.name.clone();
                }
                (origin, Observation::Ordered { id, order })
            }
            // The stream tells us all that a hook could.
            _ => return,
        };
        if origin.is_some_and(|origin| !self.is_our_slash(origin)) {
            let reason = "a program drives this Claude, so only its own `/switch` message reaches the launcher\n\
                hint: run `switchctl switch NAME` in a shell";
            return call.reply(Reply::Refused(reason.to_owned()));
        }
        self.calls.insert(id, call);
        self.observe(observation);
    }

    fn is_our_slash(&self, origin: Origin) -> bool {
        self.slash.is_some() && origin.attended && origin.claude_pid == std::process::id()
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
        let text =
            answers::with_warning(answers::switching(&planned, waiting_for, false), &planned);
        self.slash.iter_mut().for_each(|slash| slash.announced.clone_from(&text));
        let (sender, run) = (self.sender.clone(), self.claude.number);
        call.reply_then(Reply::Accepted(text), move |heard| {
            let result = Box::new(Observation::HungUp { id, heard });
            drop(sender.send(Message::Job { run, result }));
        });
    }

    /// Has the guard run the line, as it does for the mod. A move comes back to us on the socket.
    pub(super) fn begin_slash(&mut self, words: String, message: Vec<u8>) {
        self.slash = Some(Slash { message, said: None, announced: String::new(), arrival: None });
        let mut guard = Command::new(program(&self.context.state, "cc-guard"));
        guard.args([SLASH, &words]).env_clear().envs(self.context.env_of(&self.account).iter());
        // A command belongs to the Claude that it runs below, and this one runs below us.
        let us = std::process::id().to_string();
        guard.env(vars::CLAUDE_SWITCH_LAUNCHER, &us).env(vars::CLAUDE_PID, &us);
        guard.env_remove(vars::CLAUDE_CODE_SESSION_ATTENDED).stdin(Stdio::null());
        let sender = self.sender.clone();
        std::thread::spawn(move || {
            let text = match guard.output() {
                Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
                Err(cause) => format!(
                    "cc-guard did not answer: {cause}\nhint: run `switchctl doctor` in a shell"
                ),
            };
            drop(sender.send(Message::Said(text)));
        });
    }

    pub(super) fn on_said(&mut self, text: String) {
        self.slash.iter_mut().for_each(|slash| slash.said = Some(text.clone()));
    }

    pub(super) fn answer_slash(&mut self) {
        let is_over = |slash: &mut Slash| slash.said.is_some() && !self.machine.is_deciding();
        let Some(Slash { message, said, announced, arrival }) = self.slash.take_if(is_over) else {
            return;
        };
        let said = said.unwrap_or_default();
        let text = match arrival {
            Some(arrival) => {
                format!("{}{arrival}", said.strip_suffix(&announced).unwrap_or_default())
            }
            None if said.is_empty() => "done".to_owned(),
            None => said,
        };
        let session = self.session().unwrap_or_default();
        let echoes = self.context.args.has("--replay-user-messages");
        let reports_state =
            self.context.env.get(vars::CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS).is_some();
        self.relay.answer(&session, &message, &text, echoes, reports_state);
    }
}
