//! What the client gets of Claude's lines.

use switch_claude::stream::{self, FromClaude, Outcome, Stage, lines, write};
use switch_claude::transcript::{Limit, LimitKind};
use switch_machine::Tasks;

use super::{Ending, Event, Exchange, Phase, Relay};

impl Relay {
    /// Takes in a line of Claude's. A limit is withheld only if the conversation `may_move`.
    pub(crate) fn hear_claude(&mut self, line: Vec<u8>, may_move: bool) {
        let frame = FromClaude::read(&line);
        match &frame {
            FromClaude::Request { id, server } => {
                self.exchange.claudes_requests.insert(id.clone());
                self.clients_servers.extend(server.clone());
            }
            FromClaude::Cancel { id } => drop(self.exchange.claudes_requests.remove(id)),
            FromClaude::Response { id, error } if self.exchange.clients_requests.remove(id) => {
                if error.is_none() && self.setup.asks_for_a_model(id) {
                    self.events.push(Event::ModelChosen);
                }
                self.events.extend(self.setup.on_answer(id, error.is_none()).map(Event::Claimed));
            }
            FromClaude::Response { id, error } if self.exchange.our_requests.remove(id) => {
                return self.events.extend(error.clone().map(Event::Complaint));
            }
            FromClaude::Response { id, .. } if self.exchange.rules_request.as_ref() == Some(id) => {
                self.setup.on_rules_listed(&line);
                return self.events.push(Event::RulesListed);
            }
            FromClaude::Mirror => {
                return self.show(stream::with_mirror_in(line, &self.clients_dir));
            }
            // Claude echoes a change of model, which the client has not asked for.
            FromClaude::Echo { id }
                if !self.exchange.our_requests.is_empty()
                    && !self.exchange.messages.contains(id) =>
            {
                return;
            }
            _ => {
                return match self.phase {
                    Phase::Running => self.on_frame(frame, line, may_move),
                    Phase::Leaving => self.on_last_words(frame, line),
                    Phase::Arriving(_) => self.on_first_words(frame),
                };
            }
        }
        self.show(line);
    }

    /// The client still hears the end of its last turn, and what becomes of its background tasks.
    fn on_last_words(&mut self, frame: FromClaude, line: Vec<u8>) {
        use FromClaude::{Lifecycle, Other, State, Tasks, ToolResult};
        if let Lifecycle { .. } | State { .. } | Tasks { .. } | ToolResult | Other = frame {
            self.on_frame(frame, line, false);
        }
    }

    fn on_first_words(&mut self, frame: FromClaude) {
        let (Phase::Arriving(replays), FromClaude::Response { id, error }) =
            (&mut self.phase, frame)
        else {
            return;
        };
        let Some(answered) = replays.pop_front_if(|replay| replay.id == id) else { return };
        match (error.filter(|_| answered.is_needed), replays.front()) {
            (Some(error), _) => self.events.push(Event::Unfit(error)),
            (None, Some(next)) => self.to_claude.extend(&next.line),
            (None, None) => {
                self.phase = Phase::Running;
                self.events.push(Event::Up);
            }
        }
    }

    fn on_frame(&mut self, frame: FromClaude, line: Vec<u8>, may_move: bool) {
        // The client has had the beginning of a turn that is carried on.
        let is_repeated = self.withheld.is_retrying();
        let line = match frame {
            FromClaude::Lifecycle { id, stage } => return self.on_lifecycle(id, stage, line),
            FromClaude::Echo { id } if self.stands_for(&id).is_some_and(|it| !it.is_empty()) => {
                return;
            }
            FromClaude::Init { .. } if let Some(dir) = &self.our_plugin => {
                stream::without_plugin(self.with_clients_ids(line), dir)
            }
            _ => self.with_clients_ids(line),
        };
        match frame {
            FromClaude::Echo { .. } if is_repeated => return,
            FromClaude::Init { session, model, mode } => {
                mode.into_iter().for_each(|mode| self.setup.on_mode(mode));
                let Exchange { commands, messages, .. } = &mut self.exchange;
                commands.retain(|id| messages.contains(id));
                if let Some(model) = model {
                    let is_commands = !commands.is_empty() || self.setup.has_borrowed_model();
                    self.setup.model.on_turn(model, is_commands);
                }
                self.on_session(session);
                (self.exchange.in_turn, self.exchange.has_answered) = (true, false);
                if self.is_withholding() {
                    return self.withheld.keep(line);
                }
                self.ending = Ending::Normally;
                if is_repeated {
                    return;
                }
            }
            FromClaude::Mode(mode) => self.setup.on_mode(mode),
            FromClaude::State { is_idle } => {
                self.seen.reports_state = true;
                if is_idle && self.is_withholding() {
                    return self.withheld.keep(line);
                }
            }
            FromClaude::Tasks { subagents, commands } => {
                self.exchange.tasks = Tasks { subagents, commands, ..Tasks::default() };
                self.events.push(Event::Tasks(self.exchange.tasks));
            }
            FromClaude::Progress => {
                self.exchange.has_answered = true;
                self.exchange.cut_short.take_if(|it| !matches!(it, Ending::WrappedUp));
                self.go_on();
            }
            FromClaude::Figures(figures) => {
                self.exchange.is_in_grace = figures.is_in_grace;
                let is_withheld = figures.is_rejected && may_move;
                self.events.push(Event::Figures(figures));
                if is_withheld {
                    return self.withheld.keep_sign(line);
                }
            }
            FromClaude::Failure(Some(limit)) => {
                self.exchange.cut_short = Some(Ending::AtLimit(limit));
                if may_move {
                    return self.withheld.keep_sign(line);
                }
            }
            FromClaude::LoginRejected => {
                self.exchange.cut_short = Some(Ending::LoginRejected);
                if may_move {
                    return self.withheld.keep_sign(line);
                }
            }
            FromClaude::ToolResult if self.exchange.is_in_grace => {
                self.exchange.cut_short = Some(Ending::WrappedUp);
            }
            FromClaude::Failure(None) if is_repeated => return,
            FromClaude::Stopped if self.exchange.has_been_stopped => return,
            FromClaude::Result(outcome) if self.is_due_to_a_move(&outcome) => {
                (self.exchange.in_turn, self.exchange.has_ended_a_turn) = (false, true);
                return;
            }
            // A subagent has met the same limit, which says nothing new of how the turn ends.
            FromClaude::Result(outcome) if outcome.only_notes_a_task && self.is_withholding() => {
                self.exchange.in_turn = false;
                return self.withheld.keep(line);
            }
            FromClaude::Result(outcome) if self.is_of_an_earlier_turn(&outcome) => {
                let line = self.with_tally(line);
                self.show_result(line);
                return self.events.push(Event::Result(outcome));
            }
            FromClaude::Result(outcome) => return self.on_result(outcome, line, may_move),
            _ => {}
        }
        self.show(line);
    }

    /// A resumed Claude begins by writing down which tasks have ended with the last one.
    fn is_due_to_a_move(&self, outcome: &Outcome) -> bool {
        outcome.only_notes_a_task && self.setup.has_arrived() && !self.exchange.has_ended_a_turn
    }

    /// Claude keeps a result back while subagents work, and so until after a later turn has failed.
    fn is_of_an_earlier_turn(&self, outcome: &Outcome) -> bool {
        outcome.is_complete
            && matches!(
                self.exchange.cut_short,
                Some(Ending::AtLimit(_) | Ending::LoginRejected | Ending::Stopped)
            )
    }

    fn on_session(&mut self, session: String) {
        if !session.is_empty() && self.session() != Some(&session) {
            self.events.push(Event::Session(session.clone()));
            self.session = Some(session);
        }
    }

    fn with_tally(&mut self, result: Vec<u8>) -> Vec<u8> {
        match self.tally.take() {
            Some(tally) => tally.added_to(result),
            None => result,
        }
    }

    fn on_result(&mut self, outcome: Outcome, line: Vec<u8>, may_move: bool) {
        let line = self.with_tally(line);
        if outcome.has_set_model {
            self.setup.model.on_typed_accepted();
            self.events.push(Event::ModelChosen);
        }
        let exchange = &mut self.exchange;
        (exchange.in_turn, exchange.has_ended_a_turn) = (false, true);
        exchange.is_in_grace = false;
        let is_unchecked = std::mem::take(&mut exchange.is_unchecked);
        let is_stop = outcome.was_stopped && exchange.has_been_stopped;
        self.ending = match exchange.cut_short.take() {
            // A message that was queued behind the turn which met the limit.
            _ if is_stop && may_move && matches!(self.ending, Ending::AtLimit(_)) => {
                self.ending.clone()
            }
            _ if is_stop => Ending::Stopped,
            Some(ending @ Ending::AtLimit(_)) if outcome.is_limit => ending,
            // A turn that sent nothing does not say which limit it has met.
            None if outcome.is_limit && matches!(self.ending, Ending::AtLimit(_)) => {
                self.ending.clone()
            }
            _ if outcome.is_limit => {
                Ending::AtLimit(Limit { kind: LimitKind::FiveHour, resets_at: None })
            }
            Some(Ending::LoginRejected) if outcome.error.is_some() => Ending::LoginRejected,
            Some(Ending::WrappedUp) if outcome.is_complete => Ending::WrappedUp,
            _ if outcome.error.is_some() && !exchange.has_answered => Ending::Unanswered,
            _ => Ending::Normally,
        };
        let is_stuck =
            matches!(self.ending, Ending::AtLimit(_) | Ending::WrappedUp | Ending::LoginRejected);
        match (&self.ending, &outcome.error) {
            (_, error) if is_stop || (is_stuck && may_move) => {
                self.withheld.keep_result(line, error.is_some(), is_stop);
                self.withheld.is_unchecked = is_unchecked;
            }
            (Ending::Unanswered, Some(error)) if self.withheld.is_retrying() => {
                self.withheld.refuse();
                self.events.push(Event::Complaint(error.clone()));
            }
            _ => {
                // The client may answer at once, before Claude has reported their end.
                self.exchange.messages.retain(|id| !outcome.messages.contains(id));
                self.go_on();
                self.show_result(line);
                self.seen.ends_in_failure = false;
            }
        }
        self.on_session(outcome.session.clone());
        self.events.push(Event::Result(outcome));
    }

    pub(super) fn show_result(&mut self, mut line: Vec<u8>) {
        self.setup.on_turn_ended();
        if self.seen.is_renumbered {
            let (turns, budget) = (self.caps.turns.as_deref(), self.caps.budget.as_deref());
            line = stream::with_turn_limit(line, turns, budget);
            line = stream::with_result_index(line, self.seen.results);
        }
        self.seen.results += 1;
        self.seen.last_result = stream::totals(&line);
        self.show(line);
    }

    fn on_lifecycle(&mut self, id: String, stage: Stage, line: Vec<u8>) {
        match stage {
            Stage::Open => self.exchange.messages.insert(id.clone()),
            Stage::Cancelled | Stage::Done => self.exchange.messages.remove(&id),
        };
        let state = if stage == Stage::Cancelled { "cancelled" } else { "completed" };
        let report = |id: &String| {
            (id.clone(), write::lifecycle(self.session().unwrap_or_default(), id, state))
        };
        let reports = match self.stands_for(&id) {
            None => vec![(id, line)],
            Some(_) if stage == Stage::Open => Vec::new(),
            Some(theirs) => theirs.iter().map(report).collect(),
        };
        for (id, line) in reports {
            // To Claude, a message whose turn a hook has stopped is done.
            let is_cut_short = stage == Stage::Cancelled
                || (stage == Stage::Done && matches!(self.ending, Ending::Stopped));
            if is_cut_short && self.is_withholding() {
                self.withheld.keep_cancellation(id, line);
            } else {
                self.to_client.extend(line);
            }
        }
    }

    /// The client's messages that `id` stands for, if it is one of ours.
    fn stands_for(&self, id: &str) -> Option<&[String]> {
        self.aliases.iter().find(|(ours, _)| ours == id).map(|(_, theirs)| &theirs[..])
    }

    fn with_clients_ids(&self, line: Vec<u8>) -> Vec<u8> {
        self.aliases.iter().fold(line, |line, (ours, theirs)| {
            match memchr::memmem::find(&line, ours.as_bytes()) {
                Some(_) => stream::with_messages(line, ours, theirs),
                None => line,
            }
        })
    }

    fn show(&mut self, line: Vec<u8>) {
        lines::append(&mut self.to_client, line);
    }
}
