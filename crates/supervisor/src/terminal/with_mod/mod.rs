//! The usual route: the mod says what Claude holds, and does what we say.

mod draft;
mod held;
mod input;
mod leaving;
mod orders;
mod questions;
mod restoring;

use std::time::Duration;

use switch_claude::claude_mod::{
    Answer, CommandLine, Draft, FromMod, Order, Outcome, Piece, Question, Session, ToMod,
};
use switch_claude::work;
use switch_machine::{Abilities, InputBox, JobId, Observation, Queue, Refusal, RequestId, Source};
use switch_protocol::words;

use self::draft::{DraftReturn, Progress};
use self::held::Held;
use self::input::Input;
pub(super) use self::leaving::Departure;
use self::orders::{Orders, Purpose};
use self::questions::Questions;
use super::carried::Belongings;
use super::effects::{Effect, Step};

#[derive(Debug, Default)]
pub(super) struct WithMod {
    orders: Orders,
    questions: Questions,
    input: Input,
    /// The newest order whose answer has said what the input box holds.
    input_read_by: u64,
    /// We have put a draft back or saved it, and the user has neither emptied the box nor entered it since.
    is_draft_unseen: bool,
    /// What Claude holds beside its input box, as far as it has told us.
    held: Held,
    phase: Phase,
    /// Claude's word for who submitted the prompt whose hook runs next.
    origin: Option<String>,
    requests_are_hidden: bool,
    holds_steps: bool,
    takes_escape: bool,
}

#[derive(Debug, Default)]
enum Phase {
    #[default]
    Running,
    Restoring {
        job: JobId,
        draft: Option<Box<DraftReturn>>,
    },
    /// Claude is to be ended once it has spelled its draft out, or at this time.
    Spelling(Duration),
    Leaving,
}

impl WithMod {
    pub(super) fn abilities(&self, has_pty: bool) -> Abilities {
        Abilities {
            holds_requests: !self.requests_are_hidden,
            lets_keys_through: !has_pty,
            ..Abilities::MOD
        }
    }

    /// Whether the mod is told of Claude's hooks, and of requests that are no step of a turn.
    pub(super) fn sees_everything(&self) -> bool {
        !self.holds_steps && !self.requests_are_hidden
    }

    pub(super) fn input(&self, has_pty: bool) -> InputBox {
        self.input.kind(has_pty)
    }

    /// Who submitted the prompt whose hook is running.
    pub(super) fn take_source(&mut self) -> Source {
        if self.origin.take().is_some_and(|origin| work::is_typed(&origin)) {
            Source::User
        } else {
            Source::Schedule
        }
    }

    pub(super) fn running_tools(&self) -> Vec<String> {
        self.questions.running_tools()
    }

    /// Whether Claude has reported deny or ask rules that are in no settings file.
    pub(super) fn has_restrictions(&self) -> bool {
        self.held.session.as_ref().is_some_and(Session::has_restrictions)
    }

    pub(super) fn has_shell_line(&self) -> bool {
        self.held.has_shell_line
    }

    pub(super) fn shell_lines(&self) -> &[String] {
        &self.held.shell_lines
    }

    /// We have withheld what `agent` needs, so it is to be resumed once the conversation can go on.
    pub(super) fn note_ended_agent(&mut self, agent: &String) {
        if !self.held.ended_agents.contains(agent) {
            self.held.ended_agents.push(agent.clone());
        }
    }

    pub(super) fn note_paste(&mut self, text: &str) {
        self.input.note_paste(text);
    }

    pub(super) fn wake_at(&self) -> Option<Duration> {
        match &self.phase {
            Phase::Restoring { draft, .. } => draft.as_ref()?.wake_at(),
            Phase::Spelling(until) => Some(*until),
            Phase::Running | Phase::Leaving => None,
        }
    }

    pub(super) fn on_time(&mut self, step: &mut Step<'_>) {
        match &mut self.phase {
            Phase::Restoring { draft: Some(draft), .. } => draft.on_time(&mut self.orders, step),
            Phase::Spelling(until) if step.now >= *until => self.terminate(step),
            _ => {}
        }
    }

    /// The mod has connected, for the first time or after being loaded again.
    pub(super) fn on_link(&mut self, step: &mut Step<'_>) {
        self.takes_escape = false;
        self.read(step);
    }

    /// The mod has gone. Nothing that it asked waits any longer, and no order will be answered.
    pub(super) fn on_unlink(&mut self, step: &mut Step<'_>) {
        if self.is_leaving() {
            self.held.deferred.extend(self.questions.commands());
        }
        self.questions.close(None, step);
        // Claude has those in its queue, and runs them with or without the mod.
        let is_queued = |purpose: &Purpose| matches!(purpose, Purpose::Deferred(_));
        for purpose in self.orders.close_all(|purpose| !is_queued(purpose)) {
            self.on_failed(purpose, "the mod has gone", step);
        }
    }

    pub(super) fn is_leaving(&self) -> bool {
        matches!(self.phase, Phase::Spelling(_) | Phase::Leaving)
    }

    pub(super) fn on_message(&mut self, message: FromMod, step: &mut Step<'_>) {
        self.note_use_of_box(&message);
        match message {
            FromMod::Ask { id, question } => {
                self.held.forget_entered(&question);
                match &question {
                    Question::Prompt { origin } => self.origin = Some(origin.clone()),
                    // Claude has taken it from its queue. The order is answered only when it ends.
                    Question::Command { command, .. }
                        if self.orders.close_first(&Purpose::Deferred(command.clone())) =>
                    {
                        step.carried.acknowledge_command(command);
                    }
                    _ => {}
                }
                self.questions.open(id, question, step);
            }
            // Claude gives a command up as it exits, and the user's line must not go with it.
            FromMod::Left { .. } if self.is_leaving() => {}
            FromMod::Left { id } => self.questions.close(Some(id), step),
            FromMod::Done { id, outcome } => {
                let purpose = self.orders.close(id);
                self.on_done(id, purpose, outcome, step);
            }
            FromMod::Failed { id, cause } => {
                let purpose = self.orders.close(id);
                self.on_failed(purpose, &cause, step);
            }
            FromMod::Garbled { question: Some(id) } => {
                step.push(Effect::Send(ToMod::Answer { id, answer: Answer::Proceed }));
            }
            FromMod::Garbled { question: None } => {
                let is_awaited = |it: &Purpose| {
                    matches!(it, Purpose::Collect(_) | Purpose::Draft | Purpose::Spell)
                };
                for purpose in self.orders.close_all(is_awaited) {
                    self.on_failed(purpose, "its answer could not be read", step);
                }
            }
            // With no PTY the user can type on until Claude is gone.
            FromMod::Input { draft }
                if self.is_leaving() && !step.has_pty && !draft.text.is_empty() =>
            {
                self.input.set(draft);
            }
            // Claude empties the box as it exits.
            FromMod::Input { .. } | FromMod::ShellMode { .. } if self.is_leaving() => {}
            FromMod::Input { draft } => {
                // With a PTY the keys themselves say when the user acts.
                let is_ours = matches!(self.phase, Phase::Restoring { .. });
                if !step.has_pty && !is_ours && draft != *self.input.draft() {
                    step.observe(Observation::UserActed { at: step.now });
                }
                self.input.set(draft);
            }
            FromMod::ShellMode { is_on } => self.input.set_shell_mode(is_on),
            FromMod::ShellLine { is_open } => self.held.has_shell_line = is_open,
            FromMod::Queued { text } => self.held.note_queued(text),
            FromMod::EnteredBehind { text } => self.held.note_entered(text),
            FromMod::Entered => step.observe(Observation::LineEntered),
            FromMod::Stash => self.input.toggle_stash(),
            FromMod::Spelled { text } => {
                self.input.set_spelled(text);
                self.terminate(step);
            }
            FromMod::Interrupted => step.observe(Observation::TurnInterrupted),
            FromMod::WrappingUp => step.observe(Observation::WrappingUp),
            FromMod::Escape => {
                self.takes_escape = false;
                step.observe(Observation::Cancelled);
            }
            FromMod::Wakeup { wakeup } => self.held.wakeup = wakeup,
            FromMod::LimitMenu => self.show(words::limit_menu_hint(), step),
            FromMod::HoldsSteps => self.holds_steps = true,
            FromMod::RequestsHidden => {
                self.requests_are_hidden = true;
                step.observe(Observation::Tick);
            }
            FromMod::StopCommand { .. }
            | FromMod::Press { .. }
            | FromMod::PickerReady
            | FromMod::PickerLeft
            | FromMod::Figures { .. }
            | FromMod::ModelFigures { .. }
            | FromMod::Cost { .. }
            | FromMod::Servers { .. }
            | FromMod::Permissions { .. }
            | FromMod::Report { .. } => {}
        }
    }

    /// Takes in what the answer to the order `id` says of the box, unless a newer one has overtaken it.
    fn set_input(&mut self, id: u64, draft: Draft) {
        if id > self.input_read_by {
            self.input_read_by = id;
            self.input.set(draft);
        }
    }

    fn on_done(&mut self, id: u64, purpose: Purpose, outcome: Outcome, step: &mut Step<'_>) {
        match (purpose, outcome) {
            (Purpose::Collect(job), Outcome::Collected { session, mark }) if !self.is_leaving() => {
                self.set_input(id, session.draft.clone());
                let had_restrictions = self.has_restrictions();
                self.held.session = Some(*session);
                match mark {
                    _ if self.has_restrictions() && !had_restrictions => {
                        step.observe(Observation::Restricted);
                    }
                    Some(mark) => step.push(Effect::ReadQueue { job, mark }),
                    None => step.observe(Observation::Collected { job, outcome: Ok(Queue::Empty) }),
                }
            }
            (Purpose::Read, Outcome::Input { draft }) if !self.is_leaving() => {
                self.set_input(id, draft)
            }
            (Purpose::Draft, Outcome::Input { draft }) => {
                let Phase::Restoring { draft: Some(returning), .. } = &mut self.phase else {
                    return;
                };
                self.input_read_by = self.input_read_by.max(id);
                self.input.set(draft);
                match returning.on_answer(&self.input, &mut self.orders, step) {
                    Progress::UnderWay => {}
                    Progress::Done => self.end_draft_return(true, step),
                    Progress::Failed => self.end_draft_return(false, step),
                }
            }
            (Purpose::Spell, _) if matches!(self.phase, Phase::Spelling(_)) => {
                step.push(Effect::PressSubmit);
            }
            (Purpose::EndAgents, Outcome::Agents { agents }) => {
                self.held.ended_agents.extend(agents)
            }
            // What Claude last said of its subagents is from before this one went on.
            (Purpose::Resume(_), _) if self.is_leaving() => {}
            (Purpose::Resume(agent), _) => step.carried.acknowledge_agent(&agent),
            (Purpose::Folder, _) => step.carried.acknowledge_folder(),
            (Purpose::Wake, _) => step.carried.acknowledge_wakeup(),
            (Purpose::Deferred(command), _) => step.carried.acknowledge_command(&command),
            (Purpose::EndTurn(hook), _) => step.push(Effect::StopHook(hook)),
            (Purpose::Line, _) => step.observe(Observation::LineTaken),
            _ => {}
        }
        self.finish_restoring_if_done(step);
    }

    fn on_failed(&mut self, purpose: Purpose, cause: &str, step: &mut Step<'_>) {
        let mut lost = Belongings::default();
        match purpose {
            Purpose::Collect(job) => {
                let refusal = Refusal::CannotLeave(words::cannot_collect(cause));
                step.observe(Observation::Collected { job, outcome: Err(refusal) });
            }
            Purpose::Draft => self.end_draft_return(false, step),
            Purpose::Spell => self.terminate(step),
            Purpose::EndTurn(hook) => step.push(Effect::StopHook(hook)),
            // What a Claude does not take because it is being ended is for the next.
            _ if self.is_leaving() => {}
            Purpose::Resume(agent) => {
                step.carried.acknowledge_agent(&agent);
                lost.agents.push(agent);
            }
            Purpose::Folder => step.carried.acknowledge_folder(),
            Purpose::Wake => {
                lost.wakeup.clone_from(&step.carried.items().wakeup);
                step.carried.acknowledge_wakeup();
            }
            Purpose::Deferred(command) => {
                step.carried.acknowledge_command(&command);
                lost.commands.push(command);
            }
            Purpose::None | Purpose::Read | Purpose::EndAgents | Purpose::Line => {}
        }
        step.give_back(&lost);
        self.finish_restoring_if_done(step);
    }

    pub(super) fn order(&mut self, order: Order, step: &mut Step<'_>) -> u64 {
        self.orders.give(order, Purpose::None, step)
    }

    pub(super) fn show(&mut self, text: String, step: &mut Step<'_>) {
        // Claude draws a line break in a mod's line as a replacement character.
        for line in text.lines() {
            self.order(Order::Show { text: line.to_owned() }, step);
        }
    }

    /// Shows `text`, which may have colours, as one message that the next Claude will not show.
    pub(super) fn place(&mut self, text: &str, step: &mut Step<'_>) {
        self.order(Order::Place { lines: text.lines().map(Piece::all_in).collect() }, step);
    }

    /// Ends the turn whose `hook` waits after its tools. If the hook did that, Claude would say so.
    pub(super) fn end_turn(&mut self, hook: RequestId, step: &mut Step<'_>) {
        self.orders.give(Order::EndTurn, Purpose::EndTurn(hook), step);
    }

    /// Asks what the box holds. The report of an edit can come after that of a later Enter.
    pub(super) fn read(&mut self, step: &mut Step<'_>) {
        self.orders.give(Order::Read, Purpose::Read, step);
    }

    pub(super) fn take_escape(&mut self, is_on: bool, step: &mut Step<'_>) {
        if std::mem::replace(&mut self.takes_escape, is_on) != is_on {
            self.order(Order::TakeEscape { is_on }, step);
        }
    }

    /// Runs a command for the machine, which waits to hear of it if it is `awaited`.
    pub(super) fn run(&mut self, command: CommandLine, awaited: bool, step: &mut Step<'_>) {
        let purpose = if awaited { Purpose::Line } else { Purpose::None };
        self.orders.give(Order::Run { command }, purpose, step);
    }

    /// Lets go of the checkpoint `id`, if it is the mod's.
    pub(super) fn answer(&mut self, id: RequestId, answer: Answer, step: &mut Step<'_>) {
        let is_skipped = answer == Answer::Skip;
        if let Some(Question::Command { command, .. }) = self.questions.answer(id, answer, step)
            && is_skipped
        {
            self.held.deferred.push(command);
        }
    }

    /// Ends the running tool `id`. Returns it in words, unless it was only waiting for a subagent.
    pub(super) fn end_tool(&mut self, id: RequestId, step: &mut Step<'_>) -> Option<String> {
        let (tool, name, described) = self.questions.tool(id)?;
        let only_waits = work::awaits_agents(name);
        let reason = words::for_model::tool_ended(only_waits).to_owned();
        let purpose = if only_waits { Purpose::EndAgents } else { Purpose::None };
        self.orders.give(Order::EndTool { tool, reason }, purpose, step);
        (!only_waits).then_some(described)
    }

    /// Stops the subagents, to be resumed later, and these `workflows`.
    pub(super) fn stop_agents(&mut self, workflows: Vec<String>, step: &mut Step<'_>) {
        self.orders.give(Order::StopAgents { workflows }, Purpose::EndAgents, step);
    }

    pub(super) fn collect(&mut self, job: JobId, has_messages: bool, step: &mut Step<'_>) {
        self.orders.give(Order::Collect { has_messages }, Purpose::Collect(job), step);
    }
}
