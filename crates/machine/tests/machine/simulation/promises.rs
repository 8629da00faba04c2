//! What the machine promises, judged by what is really so.

use std::time::Duration;

use switch_machine::{Cause, Checkpoint, Command, Line, Move, RequestId};

use super::claude::{Dialog, Process, Stage};
use super::{A, B, InputAccess, Key, OUTSIDER, Simulation, Step};

/// No key, hook or asker is kept waiting for longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(45);

/// What is owed to whom.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// The requests and orders that have no answer yet.
    open: Vec<(RequestId, Duration)>,
    /// The checkpoints that Claude has left by itself, so that an answer may cross the news of it.
    pub(super) left: Vec<RequestId>,
    pub(super) asker_gives_up: bool,
    pub(super) collect_fails: bool,
    /// The user has said `now` to this Claude.
    pub(super) was_forced: bool,
    pub(super) auto_here: Option<bool>,
    pub(super) collected_at: Option<Duration>,
    /// A turn was cut short by a limit or by the machine, and no other has taken its place.
    is_cut_short: bool,
    /// Claude has crashed or the user has ended it, so the host may exit.
    pub(super) may_end: bool,
    /// How many more replies the budget pays for, if there is one.
    pub(super) budget: Option<u8>,
    /// The user has sent a prompt since it was spent, and the turn of that prompt is running.
    pub(super) overrules_budget: bool,
}

impl Ledger {
    pub(super) fn is_over_budget(&self) -> bool {
        self.budget == Some(0)
    }

    /// The work is done, or something has happened after which it need not go on by itself.
    pub(super) fn excuse(&mut self) {
        self.is_cut_short = false;
    }
}

impl Simulation {
    fn auto_is_on(&self) -> bool {
        self.ledger.auto_here.unwrap_or(self.config.auto.enabled)
    }

    pub(crate) fn is_cut_short(&self) -> bool {
        self.ledger.is_cut_short
    }

    pub(super) fn note_cut_short(&mut self) {
        self.ledger.is_cut_short = true;
    }

    pub(super) fn note_exit(&mut self) {
        self.ledger.was_forced = false;
        if self.claude.process == Process::Ending && self.claude.turn().is_some() {
            self.note_cut_short();
        }
    }

    pub(super) fn open_request(&mut self) -> RequestId {
        let id = self.next_id();
        self.ledger.open.push((id, self.now));
        id
    }

    pub(super) fn judge(&mut self, command: &Command) {
        match command {
            Command::Answer { id, .. } => {
                let answered = self.ledger.open.extract_if(.., |it| it.0 == *id).count();
                assert_eq!(answered, 1, "an answer that nobody waits for");
            }
            Command::Proceed(id) | Command::Retry(id) | Command::EndTurn(id) => {
                let waits = self.claude.waiting.iter().any(|it| it.0 == *id);
                assert!(waits || self.ledger.left.contains(id), "a checkpoint answered twice");
                self.reached.extend(matches!(command, Command::EndTurn(_)).then_some("a stop"));
            }
            Command::Submit(line) => self.judge_line(line),
            Command::Stop(Some(planned)) => self.judge_stop(planned),
            Command::SignIn(planned) => {
                assert!(planned.cause.is_by_hand(), "a sign-in that nobody asked for");
                self.reached.insert("a sign-in");
            }
            Command::Start(start) => {
                let to = self.accounts.index(&start.account().id);
                let from = self.accounts.index(&start.planned.from.id);
                let crosses = (from == OUTSIDER) != (to == OUTSIDER);
                assert!(start.planned.cause.is_by_hand() || !crosses, "it left the pool by itself");
                assert_eq!(self.claude.process, Process::Starting, "two Claudes at once");
                let is_lost = self.claude.has_messages && start.planned.resume.is_none();
                assert!(!is_lost, "the conversation was left behind");
            }
            Command::Strand { .. } | Command::Exit(_) => {
                let origin = self.start.as_ref().map(|it| self.accounts.index(&it.planned.from.id));
                let has_no_way_back = origin == Some(self.on);
                assert!(self.ledger.may_end || has_no_way_back, "it gave up on the conversation");
            }
            _ => {}
        }
    }

    fn judge_line(&mut self, line: &Line) {
        let claude = &self.claude;
        assert!(self.cannot_submit.is_none(), "a line for a host that cannot submit");
        assert_eq!(claude.process, Process::Up, "a line for no Claude");
        assert!(claude.turn().is_none(), "a line in mid-turn");
        assert!(claude.dialog.is_none(), "a line into a dialog");
        assert!(self.keyboard.held_since.is_some(), "a line among the user's keys");
        let goes_round = self.host.input == InputAccess::Read && matches!(line, Line::CarryOn(_));
        assert!(!claude.has_draft || goes_round, "a line into a draft");
        self.reached.insert(match line {
            Line::Clear(_) => "a handoff",
            Line::CarryOn(_) => "a turn carried on",
            _ => "another line",
        });
    }

    fn judge_stop(&mut self, planned: &Move) {
        let (claude, cause) = (&self.claude, planned.cause);
        // A move that was promised outlives a crash.
        if claude.process != Process::Up {
            return;
        }
        assert_eq!(self.accounts.index(&planned.from.id), self.on, "a move from elsewhere");
        assert!(cause.is_by_hand() || cause == Cause::Restart || self.auto_is_on(), "auto is off");
        assert!(self.keyboard.held_since.is_some(), "keys may go to a Claude that is ending");
        let stage = claude.turn().map(|turn| turn.stage);
        // On a spent account a request can only fail, and no host can tell the limit menu from
        // another dialog.
        let is_doomed = (self.accounts.seems_spent(self.on) || claude.failed_at_limit)
            && (stage == Some(Stage::Requesting) || claude.dialog.is_some() || claude.has_asked);
        let is_between_steps = stage.is_none_or(|it| it == Stage::AtCheckpoint);
        let was_forced = self.ledger.was_forced && self.host.holds_requests;
        assert!(is_between_steps || is_doomed || was_forced, "Claude ended in mid-step");
        let runs_a_tool = claude.workers.iter().flatten().any(|it| it.stage == Stage::RunningTools);
        assert!(!runs_a_tool || !self.host.holds_requests, "a running tool was cut short");
        if cause == Cause::Threshold {
            assert!(stage.is_none() && claude.dialog.is_none(), "a threshold move in mid-turn");
            assert!(!claude.has_draft, "a threshold move took a draft");
            let ends_command = claude.has_command && !self.keeps_commands();
            assert!(!claude.has_subagent() && !ends_command, "a threshold move ended a task");
        }
        let last_key = self.keyboard.last_key.unwrap_or_default();
        match self.host.input {
            _ if !claude.has_draft => {}
            InputAccess::Read => {
                assert!(self.ledger.collected_at >= Some(last_key), "a draft was not collected");
            }
            InputAccess::Watch if cause != Cause::SlashCommand => {
                let rested = self.now - last_key;
                assert!(rested >= self.config.auto.draft_seconds, "a fresh draft was taken");
            }
            InputAccess::Watch | InputAccess::None => {}
        }
        self.reached.insert(match cause {
            Cause::SlashCommand | Cause::Cli if stage.is_some() => "a move between two steps",
            Cause::SlashCommand | Cause::Cli => "a move by hand",
            Cause::Threshold => "a move at a threshold",
            Cause::ExtraUsage => "a move from extra usage",
            Cause::Limit => "a move at a limit",
            Cause::Restart => "a restart",
        });
    }

    /// A request is being sent, which the user has just asked for if it is `attended`.
    pub(super) fn judge_request(&mut self, attended: bool) {
        let account = self.accounts.truth[self.on];
        let is_known_to_cost =
            account.pays && account.used == 100 && self.accounts.seems_spent(self.on);
        assert!(attended || !is_known_to_cost || !self.auto_is_on(), "a paid request, unattended");
        if self.ledger.is_over_budget() {
            assert!(attended || self.ledger.overrules_budget, "a request past the budget");
            self.reached.insert("a prompt past the budget");
        }
        if attended || !self.auto_is_on() {
            return;
        }
        // Where no request can be held, the one that resumes a turn is in flight from the start on.
        let is_permit = |it: &&Command| matches!(it, Command::Start(_) | Command::Proceed(_));
        let is_in_flight = matches!(self.commands.iter().rfind(is_permit), Some(Command::Start(_)));
        assert!(is_in_flight || !self.accounts.seems_capped(self.on), "a request past a cap");
        let here = self.accounts.get(self.on);
        let moves = self.commands.iter().filter_map(|command| match command {
            Command::Start(it) if it.rollback.is_none() => Some(&it.planned),
            _ => None,
        });
        let arrival = moves.rev().find(|it| it.from.id != it.to.id);
        if here.billed && !arrival.is_some_and(|it| it.cause.is_by_hand()) {
            assert!(here.auto.cap.is_some(), "a billed request that nobody allowed");
            self.reached.insert("a billed request");
        }
    }

    pub(super) fn check_waits(&self) {
        if self.claude.process == Process::Gone {
            return;
        }
        let is_overdue = |since: Duration| self.now > since + LONGEST_WAIT;
        assert!(!self.keyboard.held_since.is_some_and(is_overdue), "the keys are held for ever");
        assert!(!self.ledger.open.iter().any(|it| is_overdue(it.1)), "a request has no answer");
        let is_hook = |checkpoint: &Checkpoint| {
            matches!(checkpoint, Checkpoint::BeforeTurn { .. } | Checkpoint::AfterTools { .. })
        };
        let is_kept = self.claude.waiting.iter().any(|it| is_hook(&it.1) && is_overdue(it.2));
        assert!(!is_kept, "a hook has no answer");
    }

    /// A host that sees no input cannot carry a stopped turn on where it is: it can submit nothing,
    /// and a restart could lose a draft.
    fn cannot_go_on(&self) -> bool {
        let ends = |it: &&Command| matches!(it, Command::EndTurn(_) | Command::Start(_));
        let was_stopped = match self.commands.iter().rfind(ends) {
            Some(Command::Start(it)) => it.rollback.is_some() && it.planned.cause != Cause::Limit,
            last => last.is_some(),
        };
        self.host.input == InputAccess::None && was_stopped
    }

    /// The user leaves, and an account of the pool gets room. Whatever was cut short must go on.
    pub(crate) fn check_progress(&mut self) {
        self.keyboard.racing = None;
        self.take(Step::Budget(None));
        for truth in &mut self.accounts.truth {
            (truth.cannot_resume, truth.fails_checks, truth.signed_out) = (false, false, false);
        }
        self.take(Step::Wait(60_000));
        if matches!(self.claude.dialog, Some(Dialog::Permission | Dialog::Settings)) {
            self.take(Step::Press(Key::Escape));
        }
        // A move that the user asked for may still be waiting for a draft.
        self.take(Step::Wait(12 * 60_000));
        let others = [A, B].into_iter().find(|&account| account != self.on);
        let account = others.filter(|_| self.on != OUTSIDER).unwrap_or(OUTSIDER);
        let was_cut_short = self.ledger.is_cut_short;
        self.play([Step::Poll { account, used: 0 }, Step::Wait(50 * 60_000)]);
        if self.claude.process == Process::Gone {
            return;
        }
        assert_eq!(self.claude.process, Process::Up, "no Claude came up");
        if self.auto_is_on() {
            assert!(self.claude.waiting.is_empty(), "a request is held although there is room");
            assert!(!self.ledger.is_cut_short || self.cannot_go_on(), "the turn never went on");
            self.reached.extend(was_cut_short.then_some("the end of a pause"));
        }
    }
}
