//! Giving a Claude what has crossed a move, or was put off for one.

use switch_claude::claude_mod::{FromMod, Order};
use switch_machine::{JobId, Observation};
use switch_protocol::words;

use super::draft::DraftReturn;
use super::orders::Purpose;
use super::{Phase, WithMod};
use crate::terminal::carried::Belongings;
use crate::terminal::effects::Step;

impl WithMod {
    /// Notes whether `message` shows that the user has had the box since the draft was dealt with.
    pub(super) fn note_use_of_box(&mut self, message: &FromMod) {
        self.is_draft_unseen &= match message {
            FromMod::Input { draft } => {
                !draft.text.is_empty() || self.input.draft().text.is_empty()
            }
            _ => !matches!(message, FromMod::Entered | FromMod::EnteredBehind { .. }),
        };
    }

    pub(in crate::terminal) fn is_draft_unseen(&self) -> bool {
        self.is_draft_unseen
    }

    /// Gives Claude the draft, the subagents and the wake-up that have crossed.
    pub(in crate::terminal) fn restore(&mut self, job: JobId, step: &mut Step<'_>) {
        let items = step.carried.items();
        let (draft, agents, wakeup) =
            (items.draft.clone(), items.agents.clone(), items.wakeup.clone());
        let draft = draft.map(|draft| Box::new(DraftReturn::new(draft, step)));
        self.phase = Phase::Restoring { job, draft };
        for agent in agents {
            self.resume(agent, step);
        }
        if let Some(wakeup) = wakeup {
            self.orders.give(Order::Wake { wakeup }, Purpose::Wake, step);
        }
        if step.carried.items().has_folder {
            self.orders.give(Order::AwaitFolder, Purpose::Folder, step);
        }
        self.on_time(step);
    }

    fn resume(&mut self, agent: String, step: &mut Step<'_>) {
        let order =
            Order::Resume { agent: agent.clone(), text: words::for_model::GO_ON.to_owned() };
        self.orders.give(order, Purpose::Resume(agent), step);
    }

    pub(super) fn end_draft_return(&mut self, is_back: bool, step: &mut Step<'_>) {
        let Phase::Restoring { draft, .. } = &mut self.phase else { return };
        *draft = None;
        self.is_draft_unseen = true;
        if !is_back {
            let draft = step.carried.items().draft.clone();
            step.give_back(&Belongings { draft, ..Belongings::default() });
        }
        step.carried.acknowledge_draft();
    }

    pub(super) fn finish_restoring_if_done(&mut self, step: &mut Step<'_>) {
        if let Phase::Restoring { job, .. } = self.phase
            && !step.carried.needs_restoring()
        {
            self.phase = Phase::Running;
            step.observe(Observation::Restored { job });
        }
    }

    /// Stops waiting for what has not been acknowledged. The caller saves and names it.
    pub(in crate::terminal) fn give_up_restoring(&mut self) {
        self.orders.close_all(|it| {
            matches!(it, Purpose::Draft | Purpose::Resume(_) | Purpose::Wake | Purpose::Folder)
        });
        if !self.is_leaving() {
            self.phase = Phase::Running;
        }
    }

    /// Sets going what was put off for a move: in this Claude if that move is off, or in the last.
    pub(in crate::terminal) fn resume_deferred(&mut self, step: &mut Step<'_>) {
        let Belongings { commands, agents, .. } = self.take_deferred();
        let deferred = commands.len();
        let given = self.orders.count(|it| matches!(it, Purpose::Deferred(_)));
        step.carried.absorb(Belongings { commands, ..Belongings::default() });
        let mut commands = step.carried.items().commands.clone();
        // Those are still in Claude's queue.
        commands.drain(deferred..(deferred + given).min(commands.len()));
        for command in commands {
            let order = Order::Run { command: command.clone() };
            self.orders.give(order, Purpose::Deferred(command), step);
        }
        for agent in agents {
            self.resume(agent, step);
        }
    }

    /// Hands over what was put off for a move, for the caller to save and name.
    pub(in crate::terminal) fn take_deferred(&mut self) -> Belongings {
        let commands = std::mem::take(&mut self.held.deferred);
        let agents = std::mem::take(&mut self.held.ended_agents);
        Belongings { commands, agents, ..Belongings::default() }
    }
}
