//! `/switch` lines in the stream.

use std::process::{Command, Stdio};

use switch_claude::claude_mod::SLASH;
use switch_machine::Start;
use switch_protocol::words;
use switch_types::vars;

use super::{Event, PipesHost, Services};
use crate::context::program;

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
    pub(super) fn on_announced(&mut self, text: &str) {
        text.clone_into(&mut self.announced);
    }

    pub(super) fn on_arrival(&mut self, start: &Start) {
        let mut lines = vec![words::arrival(start, false)];
        if start.rollback.is_none() {
            lines.extend(words::caveats(&start.planned));
        }
        self.arrival = Some(lines.join("\n"));
    }
}

impl PipesHost<'_> {
    /// Has the guard run the line, as it does for the mod. A move comes back to us on the socket.
    pub(super) fn begin_slash(&mut self, words: String, message: Vec<u8>, services: &Services) {
        // Before the first turn the stream has not named the conversation, which may have a budget.
        if let Some(id) = self.session(services) {
            self.claude.meter.follow(&id);
        }
        self.slash = Some(Slash { message, said: None, announced: String::new(), arrival: None });
        let mut guard = Command::new(program(&services.context.state, "cc-guard"));
        guard
            .args([SLASH, &words])
            .env_clear()
            .envs(services.context.env_of(&services.account).iter());
        // A command belongs to the Claude that it runs below, and this one runs below us.
        let us = std::process::id().to_string();
        guard.env(vars::CLAUDE_SWITCH_LAUNCHER, &us).env(vars::CLAUDE_PID, &us);
        guard.env_remove(vars::CLAUDE_CODE_SESSION_ATTENDED).stdin(Stdio::null());
        let send = services.events();
        std::thread::spawn(move || {
            let text = match guard.output() {
                Ok(output) => String::from_utf8_lossy(&output.stdout).into_owned(),
                Err(cause) => format!(
                    "cc-guard did not answer: {cause}\nhint: run `switchctl doctor` in a shell"
                ),
            };
            send(Event::Said(text));
        });
    }

    pub(super) fn on_said(&mut self, text: String) {
        self.slash.iter_mut().for_each(|slash| slash.said = Some(text.clone()));
    }

    pub(super) fn answer_slash(&mut self, services: &Services) {
        let is_over = |slash: &mut Slash| slash.said.is_some() && !services.outlook.is_deciding;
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
        self.answer_in_claudes_place(&message, &text, false, services);
    }

    /// Answers the client's `message` with `text`, in a turn that `fails` or does not.
    pub(super) fn answer_in_claudes_place(
        &mut self,
        message: &[u8],
        text: &str,
        fails: bool,
        services: &Services,
    ) {
        let session = self.session(services).unwrap_or_default();
        let echoes = services.context.args.has("--replay-user-messages");
        let reports_state =
            services.context.env.get(vars::CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS).is_some();
        self.relay.answer(&session, message, text, echoes, reports_state, fails);
    }
}
