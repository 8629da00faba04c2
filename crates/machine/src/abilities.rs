//! What a host can do with the Claude that it runs.

use crate::values::Inability;

/// What a host can do with the Claude that it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// It learns when the user may have a draft, so none can be lost unseen.
    pub notices_drafts: bool,
    /// Keys reach Claude even while they should be held, so none may be coming when it is ended.
    pub lets_keys_through: bool,
    /// It can ask Claude what it holds, and so carries a draft, the queue and subagents.
    pub collects: bool,
    /// It has a phase of a move in which it gives things back to the next Claude.
    pub restores: bool,
    /// It reports the checkpoints around each request, tool and command.
    pub holds_requests: bool,
    /// It reports a turn that the user has interrupted.
    pub reports_interruptions: bool,
    /// It hears what a reply has used only some time after the checkpoint that follows the reply.
    pub reports_usage_late: bool,
    /// It keeps Claude's limit menu and Claude's own retry from starting by themselves.
    pub keeps_limit_menu_shut: bool,
    /// Claude's dialogs are for the user of this terminal, and not for a program to answer.
    pub shows_dialogs: bool,
    /// The background commands that run now would all survive a move.
    pub keeps_commands: bool,
    /// It can submit a line without touching the input box.
    pub submits_past_draft: bool,
    /// Why it cannot submit a line, if it cannot.
    pub cannot_submit: Option<Inability>,
    /// The context manager's settings apply to its conversations.
    pub can_hand_off: bool,
    /// Claude is a background session, whose work is one long turn that nobody follows with another.
    /// It is ended only at rest, so a move stops the turn between two steps. The rule moves it only
    /// to carry work on.
    pub is_job: bool,
}

impl Abilities {
    /// A terminal in which only Claude's hooks are heard.
    pub const HOOKS_ONLY: Self = Self {
        notices_drafts: false,
        lets_keys_through: false,
        collects: false,
        restores: true,
        holds_requests: false,
        reports_interruptions: false,
        reports_usage_late: true,
        keeps_limit_menu_shut: false,
        shows_dialogs: true,
        keeps_commands: false,
        submits_past_draft: false,
        cannot_submit: Some(Inability::NoChannel),
        can_hand_off: true,
        is_job: false,
    };

    /// A terminal in which keys are seen and can be typed.
    pub const KEYS: Self = Self { notices_drafts: true, cannot_submit: None, ..Self::HOOKS_ONLY };

    /// A terminal whose Claude has loaded the mod.
    pub const MOD: Self = Self {
        collects: true,
        holds_requests: true,
        reports_interruptions: true,
        reports_usage_late: false,
        keeps_limit_menu_shut: true,
        submits_past_draft: true,
        ..Self::KEYS
    };

    /// A Claude that a program drives. That program keeps its own drafts.
    pub const PIPES: Self = Self {
        notices_drafts: true,
        restores: false,
        reports_usage_late: false,
        shows_dialogs: false,
        cannot_submit: Some(Inability::Piped),
        can_hand_off: false,
        ..Self::HOOKS_ONLY
    };

    /// A background session, which Claude's daemon runs.
    pub const JOB: Self = Self { cannot_submit: Some(Inability::Job), is_job: true, ..Self::PIPES };
}
