//! What is said.

use std::io::{self, BufRead, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use switch_claude::hook;
use switch_machine::target::Question;
use switch_machine::{Order, Switch};
use switch_types::{Amount, Env, vars};

use crate::LauncherRecord;
use crate::report::Report;

/// Goes up only if a message changes its meaning. New fields and new requests do not need that.
const VERSION: u32 = 1;

/// Room for the longest reply that a model can write, several times over.
const LONGEST: u64 = 4 << 20;

/// Which Claude a hook was run by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// That Claude's pid.
    pub claude_pid: u32,
    /// False in Claude's background daemon and in print mode.
    pub attended: bool,
}

impl Origin {
    /// The Claude that `env` came from, if any.
    pub fn of(env: &Env) -> Option<Self> {
        Some(Self {
            claude_pid: env.text(vars::CLAUDE_PID)?.parse().ok()?,
            attended: env.text(vars::CLAUDE_CODE_SESSION_ATTENDED) != Some("0"),
        })
    }
}

/// What a launcher is asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Show the user this, if the mod can. The reply is `Accepted` if so.
    Show {
        /// The Claude whose hook asks.
        origin: Origin,
        /// Text that is safe to print.
        text: String,
    },
    /// Something happened in Claude.
    Hook {
        /// Which Claude.
        origin: Origin,
        /// What happened.
        input: Box<hook::Input>,
        /// The guard is blocking this prompt, so no turn follows.
        blocked: bool,
    },
    /// A new conversation asks for one part of the brief that it is to start with.
    BriefPart {
        /// Which Claude.
        origin: Origin,
        /// Which part, from 0.
        part: usize,
    },
    /// The statusline has news. The reply is the record.
    Report(Report),
    /// The mod of this Claude asks for a connection that stays open.
    Link {
        /// Which Claude.
        origin: Origin,
    },
    /// Move the conversation. From inside Claude that begins once the asker has hung up; from
    /// outside, at the next moment when nothing would be lost.
    Switch {
        /// The Claude in which the user asked, unless it was from outside.
        origin: Option<Origin>,
        /// Where to, and how.
        switch: Switch,
    },
    /// Steer the managers.
    Control {
        /// The Claude in which the user asked, unless it was from outside.
        origin: Option<Origin>,
        /// What to do.
        control: Order,
    },
    /// Set the conversation's budget, end it, or say how it stands.
    Budget {
        /// The Claude in which the user asked, unless it was from outside.
        origin: Option<Origin>,
        /// Which of these.
        order: BudgetOrder,
    },
}

/// What to do about a conversation's budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BudgetOrder {
    /// Say how it stands.
    Show,
    /// Make it this much from now.
    Set(Amount),
    /// End it.
    Off,
}

impl Request {
    /// The Claude that it comes from, if it says.
    pub fn origin(&self) -> Option<Origin> {
        match self {
            Self::Show { origin, .. }
            | Self::Hook { origin, .. }
            | Self::BriefPart { origin, .. }
            | Self::Link { origin } => Some(*origin),
            Self::Switch { origin, .. }
            | Self::Control { origin, .. }
            | Self::Budget { origin, .. } => *origin,
            Self::Report(_) => None,
        }
    }
}

/// What a launcher says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// Noted.
    Done,
    /// What the hook is to tell Claude.
    Answer(hook::Answer),
    /// It will be done, with what the user should know.
    Accepted(String),
    /// It will not, with the reason and the hint.
    Refused(String),
    /// The move is made only if it is asked for again, with a yes to this.
    NeedsYes(Question),
    /// How the launcher stands now.
    Record(Box<LauncherRecord>),
}

/// What `switchctl slash` prints for `cc-guard`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlashOutcome {
    /// What to show the user.
    pub text: String,
    /// What to ask the launcher for afterwards.
    pub switch: Option<Switch>,
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    body: T,
}

pub(crate) fn send(mut stream: impl Write, body: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(&Envelope { version: VERSION, body })?;
    line.push(b'\n');
    stream.write_all(&line)
}

/// Reads one message, and nothing that follows it.
pub(crate) fn receive<T: DeserializeOwned>(stream: impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    stream.take(LONGEST).read_until(b'\n', &mut line)?;
    match serde_json::from_slice(&line)? {
        Envelope { version: VERSION, body } => Ok(body),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

/// A launcher outlives an upgrade, and is then asked by the new programs.
#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn requests_keep_the_shape_that_a_running_launcher_reads() {
        let origin = Some(Origin { claude_pid: 7, attended: true });
        let sent = |request| {
            let mut line = Vec::new();
            send(&mut line, &request).unwrap();
            serde_json::from_slice::<Value>(&line).unwrap()
        };
        let from = json!({"claude_pid": 7, "attended": true});
        let switch = json!({"to": null, "sign_in": null, "confirmed": false});
        assert_eq!(
            sent(Request::Switch { origin, switch: Switch::default() }),
            json!({"version": 1, "body": {"switch": {"origin": from, "switch": switch}}})
        );
        assert_eq!(
            sent(Request::Control { origin, control: Order::Auto(true) })["body"],
            json!({"control": {"origin": from, "control": {"auto": true}}})
        );
    }
}
