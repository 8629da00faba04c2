//! What the machine tells a host to do.

use jiff::Timestamp;
use switch_registry::Account;
use switch_types::AccountId;

use crate::refusal::Refusal;
use crate::switch::Switch;
use crate::values::{Cause, JobId, Line, Move, Obstacle, RequestId, Resume, RollbackReason};

/// What a host, or a job of its, is to do.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Command {
    /// Answer the request or order `id`. After [`Answer::Switching`], report the hang-up.
    Answer { id: RequestId, answer: Answer },
    /// Let Claude go on from the checkpoint `id`. After a failure, that shows the failure.
    Proceed(RequestId),
    /// Send the request that failed at the checkpoint `id` again.
    Retry(RequestId),
    /// End the turn at the checkpoint `id`, or keep it from beginning.
    EndTurn(RequestId),
    /// Give the user back the prompt at the checkpoint `id`, and say that the budget is spent.
    Decline(RequestId),
    /// Do not send the request at the checkpoint `id`, which belongs to no turn.
    Withhold(RequestId),
    /// End the tool that began at the checkpoint `id`, with a result that tells the model why.
    EndTool(RequestId),
    /// Stop the subagents and workflows that are at work, in such a way that they can be resumed.
    StopAgents,
    /// Do not run the command at the checkpoint `id` now, but keep it.
    Defer(RequestId),
    /// Give Claude the commands that were kept, and set going the subagents that were ended.
    ResumeDeferred,
    /// Keep the user's input from Claude, and from later ones, until it is released.
    HoldInput,
    /// Pass the held input on.
    ReleaseInput,
    /// Submit a line as the user would.
    Submit(Line),
    /// Ask Claude for everything that is to cross the move.
    Collect(JobId),
    /// Give the new Claude what has crossed. Each item is acknowledged, or else saved and named.
    Restore(JobId),
    /// Save and name what Claude has not taken back.
    GiveUpRestoring,
    /// End Claude, for this move or for good.
    Stop(Option<Box<Move>>),
    /// End Claude by force.
    Kill,
    /// Run the sign-in of this move's target.
    SignIn(Box<Move>),
    /// Start Claude.
    Start(Box<Start>),
    /// The user has chosen the account that the conversation is now on.
    NoteChoice,
    /// Find out whether a move can be made, and prepare the target for it.
    Preflight { job: JobId, request: PreflightRequest },
    /// Ask the usage manager's rule.
    Evaluate { job: JobId, input: RuleInput },
    /// Find out whether the last failure was a usage limit. It is `shown` once the turn has ended.
    FindLimit { job: JobId, shown: bool },
    /// Save this reply as a handoff brief.
    SaveBrief { job: JobId, text: String },
    /// No Claude has the conversation: tell the user how to resume it, and exit with this code.
    Strand { resume: Option<Resume>, code: i32 },
    /// Exit with this code.
    Exit(i32),
}

/// The answer to a request or an order.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Answer {
    /// It has been noted.
    Done,
    /// This move will be made, once the obstacle has gone.
    Switching { planned: Box<Move>, waiting_for: Option<Obstacle> },
    /// The managers have done this.
    Obeyed(Obeyed),
    /// The host is to say what the rule makes of `input`, and what a move would wait for.
    Explain { input: RuleInput, waiting_for: Option<Obstacle> },
    /// It will not be done.
    Refused(Refusal),
}

/// What the managers have done on an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Obeyed {
    /// The usage manager is now on or off here. It may be able to move `only_at_limit`.
    Auto { on: bool, only_at_limit: bool },
    /// The context manager is now on or off here.
    Context { on: bool },
    /// A handoff begins as soon as it is safe.
    HandingOff,
    /// Failed handoffs are forgotten.
    HandoffReset,
    /// A waiting move has been called off.
    Cancelled,
}

/// A move that is yet to be checked.
#[derive(Clone, Debug, PartialEq)]
pub struct PreflightRequest {
    /// The account that the conversation is on.
    pub from: AccountId,
    /// The account that it was on before.
    pub came_from: Option<AccountId>,
    /// What is asked.
    pub switch: Switch,
    /// Why.
    pub cause: Cause,
}

/// What the usage manager's rule needs to know of this conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuleInput {
    /// Its last request failed, and it cannot go on on this account as things stood.
    pub at_limit: bool,
    /// When it last moved.
    pub last_switch: Option<Timestamp>,
    /// The accounts that have failed it for another reason than a limit.
    pub barred: Vec<AccountId>,
    /// The user chose this account while it was over a threshold.
    pub chosen_over_threshold: bool,
    /// The rule has moved it to the billed account that it is on.
    pub was_moved_to_billed: bool,
    /// The manager has been turned off, and only stays to get it off that account.
    pub is_turned_off: bool,
    /// The context manager could hand it off before a move.
    pub may_hand_off: bool,
    /// The model that the user chose, while the conversation runs the fallback for it.
    pub users_model: Option<String>,
}

/// A start of Claude after the first.
#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    /// The move that it belongs to.
    pub planned: Move,
    /// Why it is on the account that the move left, if it is.
    pub rollback: Option<RollbackReason>,
    /// How the work goes on, if a turn was cut short.
    pub go_on: Option<GoOn>,
    /// How the account that was left stood, in the rule's words.
    pub standing: Option<String>,
    /// The model that the usage manager has set, which outranks any that the user named before.
    pub model: Option<String>,
}

impl Start {
    /// The account to start on.
    pub fn account(&self) -> &Account {
        if self.rollback.is_some() { &self.planned.from } else { &self.planned.to }
    }
}

/// How a new Claude carries the work on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GoOn {
    /// It continues the interrupted turn, with no new prompt.
    ResumeTurn,
    /// It is given this prompt.
    Prompt(String),
}
