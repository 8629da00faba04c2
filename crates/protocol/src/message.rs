//! What is said.

use std::io::{self, BufRead, BufReader, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use switch_claude::{hook, statusline};
use switch_types::{AccountId, Env, Percent, vars};

use crate::LauncherRecord;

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
    /// Move the conversation.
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
        control: Control,
    },
}

/// A move that the user asked for. From inside Claude it begins once the asker has hung up; from
/// outside, at the next moment when nothing would be lost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switch {
    /// The account. Without one the launcher chooses.
    pub to: Option<AccountId>,
    /// Run `switchctl login` for that account on the terminal first.
    pub sign_in: Option<SignIn>,
}

/// A sign-in between two Claudes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignIn {
    /// The options for `switchctl login NAME`.
    pub flags: Vec<String>,
    /// Afterwards, resume on the account that the conversation is on.
    pub stay: bool,
}

/// An order for one terminal's managers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    /// Turn the usage manager on or off here, whatever the config says.
    Auto(bool),
    /// Turn the context manager on or off here, whatever the config says.
    Context(bool),
    /// Hand off as soon as it is safe.
    HandOff,
    /// Forget failed handoffs.
    Reset,
    /// Say what the usage manager would do now.
    Explain,
    /// The config or the accounts changed.
    Refresh,
}

/// What the statusline knows and the hooks do not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The conversation.
    pub session_id: String,
    /// Claude Code's version.
    pub version: Option<String>,
    /// The model's id.
    pub model: Option<String>,
    /// The effort.
    pub effort: Option<String>,
    /// How full the context is.
    pub context: Option<Percent>,
    /// This moves with each reply, and so with each new usage figure.
    pub api_time: u64,
}

impl From<&statusline::Input> for Report {
    fn from(input: &statusline::Input) -> Self {
        // The context can outgrow the auto-compact window, but not tenfold.
        let context = input.context_window.used_percentage.filter(|&used| used < 1000.0);
        Self {
            session_id: input.session_id.clone(),
            version: input.version.clone(),
            model: input.model.as_ref().map(|model| model.id.clone()),
            effort: input.effort.as_ref().map(|effort| effort.level.clone()),
            context: context.and_then(|used| Percent::new(used.min(100.0))),
            api_time: input.cost.total_api_duration_ms.unwrap_or_default() as u64,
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

pub(crate) fn receive<T: DeserializeOwned>(stream: impl Read) -> io::Result<T> {
    let mut line = Vec::new();
    BufReader::new(stream.take(LONGEST)).read_until(b'\n', &mut line)?;
    match serde_json::from_slice(&line)? {
        Envelope { version: VERSION, body } => Ok(body),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}
