//! What the user and the outside can do.

use std::time::Duration;

use switch_machine::{Observation, Order, Source, Switch};
use switch_registry::Percent;

use super::claude::{Dialog, Process, Stage};
use super::{Due, InputAccess, Simulation};

/// Any key closes a dialog, and does nothing else then.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Key {
    Letter,
    /// Empties the input box.
    Erase,
    /// Sends a prompt whose turn takes this many tool steps.
    Send {
        tools: u8,
    },
    Escape,
    OpenSettings,
}

/// A step that cannot happen in Claude's present state does nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step {
    /// In milliseconds.
    Wait(u64),
    Press(Key),
    /// The key reaches Claude between the next request for a hold and the hold itself.
    PressAtNextHold(Key),
    /// `/switch`, or `switchctl switch` if it is not `inside`.
    Ask {
        to: usize,
        inside: bool,
    },
    /// `/switch NAME now`.
    Force {
        to: usize,
    },
    /// Esc, while it calls a move off.
    Cancel,
    FailNextCollect,
    /// The next asker is gone before the answer comes.
    GiveUpAsking,
    Order(Order),
    Clear,
    Compact,
    Context(u8),
    /// The account in use reaches this share of its limit, which shows with the next reply.
    Use(u8),
    /// Other terminals or a reset have changed an account's use, and a poll has shown it.
    Poll {
        account: usize,
        used: u8,
    },
    Pays(usize),
    /// The user gives the conversation a budget of this many replies, or none.
    Budget(Option<u8>),
    SignOut(usize),
    BreakResume(usize),
    BreakChecks(usize),
    MisleadRule,
    AskPermission,
    StartSubagent {
        tools: u8,
    },
    StartCommand,
    EndCommand,
    ScheduledPrompt,
    BlockNextPrompt,
    FailNextRequest,
    LimitOpensMenu,
    /// As Claude does when it starts on a spent account.
    OpenLimitMenu,
    /// Ctrl+C, while a Claude is starting.
    InterruptStart,
    Crash,
}

impl Simulation {
    pub(super) fn take(&mut self, step: Step) {
        self.note(format_args!("== {step:?}"));
        let is_up = self.claude.process == Process::Up;
        let in_tools =
            is_up && self.claude.turn().is_some_and(|it| it.stage == Stage::RunningTools);
        match step {
            Step::Wait(time) => self.wait(Duration::from_millis(time)),
            Step::Press(key) => self.press(key),
            // A host that sees no keys holds none either, so a key can always beat it.
            Step::PressAtNextHold(key) if self.host.input != InputAccess::None => {
                self.keyboard.racing = Some(key);
            }
            Step::Ask { to, inside } if !inside || self.enter_command() => {
                let switch = Switch { to: Some(self.accounts.id(to)), ..Switch::default() };
                let id = self.open_request();
                self.observe(Observation::Requested { id, switch, inside });
            }
            Step::Force { to } if self.enter_command() => {
                let switch =
                    Switch { to: Some(self.accounts.id(to)), now: true, ..Switch::default() };
                let id = self.open_request();
                self.ledger.was_forced = true;
                self.observe(Observation::Requested { id, switch, inside: true });
            }
            Step::Cancel if self.status().switch_can_be_cancelled => {
                self.observe(Observation::Cancelled)
            }
            Step::FailNextCollect => self.ledger.collect_fails = true,
            Step::GiveUpAsking => self.ledger.asker_gives_up = true,
            Step::Order(order) => self.order(order),
            Step::Clear if self.claude.turn().is_none() && self.enter_command() => {
                self.ledger.excuse();
                self.clear(false);
            }
            Step::Compact if is_up => self.observe(Observation::Compacted),
            Step::Context(used) if is_up && self.claude.has_messages => {
                let size =
                    switch_machine::ContextSize { share: Percent::whole(used), tokens: None };
                self.observe(Observation::ContextChanged(Some(size)));
            }
            Step::Use(used) => {
                let truth = &mut self.accounts.truth[self.on];
                truth.used = truth.used.max(used);
            }
            Step::Poll { account, used } => {
                self.accounts.truth[account].used = used;
                self.accounts.hear(account);
                self.order(Order::Refresh);
            }
            Step::Budget(replies) => {
                self.ledger.budget = replies;
                self.ledger.overrules_budget = false;
                self.observe(Observation::Tick);
            }
            Step::Pays(account) => self.accounts.truth[account].pays = true,
            Step::SignOut(account) if account != self.on => {
                self.accounts.truth[account].signed_out = true;
            }
            Step::BreakResume(account) => self.accounts.truth[account].cannot_resume = true,
            Step::BreakChecks(account) => self.accounts.truth[account].fails_checks = true,
            Step::MisleadRule => self.accounts.misleads = true,
            Step::AskPermission if in_tools && self.claude.dialog.is_none() => {
                (self.claude.dialog, self.claude.has_asked) = (Some(Dialog::Permission), true);
                self.agenda.retain(|(_, due)| !matches!(due, Due::StageEnds { subagent: false }));
            }
            Step::StartSubagent { tools } if in_tools && !self.claude.has_subagent() => {
                self.reached.insert("a subagent");
                self.claude.next_tools = tools;
                // Only a host that holds requests has a say in a subagent's first.
                self.begin_work(true, !self.host.holds_requests, 0);
                self.observe(self.tasks());
            }
            Step::StartCommand if in_tools => {
                self.reached.insert("a background command");
                self.claude.has_command = true;
                self.observe(self.tasks());
            }
            Step::EndCommand if is_up && self.claude.has_command => {
                self.claude.has_command = false;
                self.observe(self.tasks());
                self.prompt(Source::Task);
            }
            Step::ScheduledPrompt
                if self.claude.turn().is_none() && self.claude.dialog.is_none() =>
            {
                self.prompt(Source::Schedule);
            }
            Step::BlockNextPrompt => self.claude.blocks_next_prompt = true,
            Step::FailNextRequest => self.claude.fails_next_request = true,
            // Claude opens no menu at a limit in a background session.
            Step::LimitOpensMenu => self.claude.limit_opens_menu = !self.host.is_job,
            Step::OpenLimitMenu => self.claude.dialog = Some(Dialog::LimitMenu),
            Step::InterruptStart if self.claude.process == Process::Starting => {
                self.reached.insert("Ctrl+C at a start");
                self.ledger.may_end = true;
                self.exit(130, true);
            }
            Step::Crash if is_up => {
                self.ledger.may_end = true;
                self.ledger.excuse();
                self.exit(1, false);
            }
            _ => {}
        }
        self.report_activity_soon();
        self.wait(Duration::ZERO);
    }

    fn order(&mut self, order: Order) {
        if let Order::Auto(on) = order {
            self.ledger.auto_here = Some(on);
            self.ledger.excuse();
        }
        let id = self.open_request();
        self.observe(Observation::Ordered { id, order });
    }
}
