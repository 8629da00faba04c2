//! What goes into the machine, and what comes out.

use std::time::Duration;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use switch_claude::args::Changes;
use switch_claude::hook::{self, Task};
use switch_claude::session::Status;
use switch_claude::transcript::Limit;
use switch_protocol::{Control, Reply, Report, SignIn, Switch};
use switch_registry::Config;
use switch_terminal::Key;
use switch_types::AccountId;
use switch_usage::Verdict;

use super::Brief;

/// How things stand at the moment of an event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct World<'a> {
    /// Time since the launcher started. Every wait but that for a reset is measured in this, so
    /// that a clock that jumps harms nothing.
    pub(crate) now: Duration,
    pub(crate) clock: Timestamp,
    pub(crate) config: &'a Config,
    /// What Claude says that it is doing.
    pub(crate) status: Status,
    pub(crate) transcript_size: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// A hook of the supervised Claude. `blocked` prompts start no turn.
    Hook {
        input: Box<hook::Input>,
        blocked: bool,
    },
    /// A conversation that began with `/clear` asks for a part of its brief.
    BriefPart(usize),
    Report(Report),
    /// The user asks for a move, from `inside` this Claude or from elsewhere.
    Switch {
        switch: Switch,
        inside: bool,
    },
    Control(Control),
    /// Whoever asked for a move has hung up, having `heard` the answer or not.
    HungUp {
        heard: bool,
    },
    Key(Key),
    /// A key is waiting for [`Action::Release`].
    KeyHeld,
    /// Answers [`Action::Claim`].
    Claimed,
    /// The child is gone, or could not be started.
    Exited(i32),
    /// The launcher is told to end.
    Closed,
    /// The deadline has come.
    Tick,
    /// Answers [`Action::Check`].
    Checked {
        cause: Cause,
        outcome: Result<Move, String>,
    },
    /// Answers [`Action::Judge`].
    Judged {
        verdict: Verdict,
        reason: String,
        standing: String,
        losers: Vec<String>,
    },
    /// Answers [`Action::FindLimit`].
    Failed(Option<Limit>),
    /// Answers [`Action::FindSpent`].
    Spent(bool),
    /// Answers [`Action::SaveBrief`].
    Saved(Result<Brief, String>),
    /// Answers [`Action::AwaitColour`].
    Coloured,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// Answer the request that this event came from.
    Reply(Reply),
    /// Answer the request for a move, and report when it has hung up.
    ReplyToSwitch(Reply),
    /// Hold the user's keys back, provided that the machine has seen every key that Claude has.
    Claim,
    /// Hold the user's keys back.
    Hold,
    Release,
    /// Type this line and submit it.
    Type(String),
    Terminate,
    Kill,
    Start(Start),
    SignIn {
        account: AccountId,
        flags: Vec<String>,
    },
    /// Find out whether a move can be made, and prepare the target for it.
    Check(Order),
    /// Ask the rule what to do.
    Judge(Case),
    /// Answer the request that this event came from with what the rule would do.
    Explain {
        case: Case,
        waiting_for: Option<&'static str>,
    },
    /// Find out whether the turn that began at this time ended at a usage limit.
    FindLimit {
        transcript: Utf8PathBuf,
        began: Timestamp,
    },
    /// Find out whether the account is spent, `patiently` if the statusline is about to say.
    FindSpent {
        model: Option<String>,
        patiently: bool,
    },
    SaveBrief {
        text: String,
        conversation: String,
        transcript: Utf8PathBuf,
    },
    AwaitColour {
        colour: String,
        transcript: Utf8PathBuf,
    },
    /// Keep what the user typed, which is about to go with its Claude.
    SaveDraft(String),
    WriteNote(Move),
    /// The conversation is up on the account of the last [`Action::Start`].
    Arrived {
        by_hand: bool,
    },
    /// Ring the terminal and run `notify.command`.
    Notify(String),
    Log(String),
    /// Nothing could resume the conversation: tell the user how to, and exit with this code.
    Strand {
        resume: Option<Resume>,
        code: i32,
    },
    Exit(i32),
}

/// Why a conversation moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// `/switch`.
    Asked,
    /// `switchctl switch`, as it is asked.
    Ordered,
    /// `switchctl switch`, now that its safe moment has come.
    OrderDue,
    Threshold,
    ExtraUsage,
    Limit,
    /// To the same account, because a new Claude can be given a prompt when typing is not safe.
    Restart,
}

impl Cause {
    pub(crate) fn is_by_hand(self) -> bool {
        matches!(self, Self::Asked | Self::Ordered | Self::OrderDue)
    }
}

/// A move that is yet to be checked.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Order {
    pub(crate) switch: Switch,
    pub(crate) cause: Cause,
    /// The account that this terminal was on before.
    pub(crate) came_from: Option<AccountId>,
    pub(crate) conversation: Resume,
    pub(crate) on_disk: OnDisk,
    pub(crate) tasks: Vec<Task>,
}

/// What the transcript must hold before Claude may be ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum OnDisk {
    /// Nothing: as far as we know, nothing has been said.
    #[default]
    Nothing,
    Messages,
    /// The reply to the turn that began at this time.
    Reply(Timestamp),
}

/// A conversation, as a new Claude finds it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Resume {
    pub(crate) id: String,
    pub(crate) transcript: Utf8PathBuf,
}

/// A move that has passed its checks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Move {
    pub(crate) from: AccountId,
    pub(crate) to: AccountId,
    pub(crate) cause: Cause,
    pub(crate) sign_in: Option<SignIn>,
    /// An empty conversation has none, and starts afresh.
    pub(crate) resume: Option<Resume>,
    /// Where Claude is working.
    pub(crate) folder: Option<Utf8PathBuf>,
    pub(crate) tasks: Vec<Task>,
    /// `work -> personal`, in their colours.
    pub(crate) headline: String,
    /// What ends or pauses, and how to get it back.
    pub(crate) notes: Vec<String>,
}

/// A start of Claude after the first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Start {
    pub(crate) account: AccountId,
    pub(crate) changes: Changes,
    pub(crate) prompt: Option<String>,
    pub(crate) of: Move,
    /// Why this is the account that the move left.
    pub(crate) setback: Option<Setback>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setback {
    SignInCancelled,
    /// The target's Claude exited with this code before the conversation was up.
    CouldNotResume(i32),
}

/// What the rule needs to know of this terminal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Case {
    pub(crate) model: Option<String>,
    pub(crate) at_limit: bool,
    pub(crate) mid_turn: bool,
    pub(crate) last_switch: Option<Timestamp>,
    pub(crate) barred: Vec<AccountId>,
}
