//! What becomes of each line between a client and whichever Claude is running. It does no I/O.
//!
//! Until a move, every line passes as it came, but for an id that is given to a message with none
//! and taken out of Claude's answers again.

mod failure;
mod model;
mod output;
mod setup;

use std::collections::{HashSet, VecDeque};

use camino::Utf8PathBuf;
use serde_json::Value;
use switch_claude::claude_mod::Permissions;
use switch_claude::stream::{
    self, Claim, Command, Figures, FromClient, Outcome, Setting, Tally, lines, write,
};
use switch_claude::transcript::Limit;
use switch_machine::Tasks;

use self::failure::Withheld;
pub(super) use self::setup::Arrival;
use self::setup::Setup;

/// What of the client's may reach Claude. Its answers always may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gate {
    Open,
    /// Requests pass, and messages wait.
    Requests,
    Shut,
}

/// What the host has to know of.
#[derive(Debug)]
pub(super) enum Event {
    /// The next Claude has all that the client had set up.
    Up,
    /// The next Claude has refused some of that, in these words.
    Unfit(String),
    /// What the next Claude said as it failed to carry the turn on.
    Complaint(String),
    /// The Claude that is leaving has said which rules it has.
    RulesListed,
    /// Claude has this conversation now.
    Session(String),
    /// Claude was a spare, and has been given its session.
    Claimed(Box<Claim>),
    /// The client has named a model, and Claude has accepted it.
    ModelChosen,
    Figures(Figures),
    Tasks(Tasks),
    Result(Outcome),
    /// The client has sent `/switch WORDS` as this message.
    Switch {
        words: String,
        message: Vec<u8>,
    },
}

/// How the last turn ended.
#[derive(Clone, Debug, Default)]
pub(super) enum Ending {
    #[default]
    Normally,
    AtLimit(Limit),
    /// The model was told to wrap up because of a limit, and has.
    WrappedUp,
    LoginRejected,
    /// We stopped it before a request.
    Stopped,
    /// It failed before the model had answered.
    Unanswered,
}

#[derive(Debug, Default)]
enum Phase {
    #[default]
    Running,
    /// Claude is being ended, which the client is not to see.
    Leaving,
    /// The next Claude is given these requests in turn, and has yet to answer the first.
    Arriving(VecDeque<setup::Replay>),
}

/// What is under way with one Claude.
#[derive(Debug, Default)]
struct Exchange {
    /// The messages that have not ended.
    messages: HashSet<String>,
    /// Those of them that may be commands, which can have a model of their own.
    commands: HashSet<String>,
    /// Our requests to a Claude that is up.
    our_requests: HashSet<String>,
    /// Our request for the rules of a Claude that is leaving.
    rules_request: Option<String>,
    clients_requests: HashSet<String>,
    claudes_requests: HashSet<String>,
    in_turn: bool,
    has_answered: bool,
    has_ended_a_turn: bool,
    /// How the turn will end, if something has cut it short.
    cut_short: Option<Ending>,
    /// We have stopped a turn since the client last began or interrupted one.
    has_been_stopped: bool,
    /// We have kept back the request of this turn's Stop hook.
    is_unchecked: bool,
    /// The allowance for wrapping up paid for the last reply.
    is_in_grace: bool,
    tasks: Tasks,
}

/// The options whose values a result may name, as the user gave them.
#[derive(Debug, Default)]
pub(super) struct Caps {
    pub(super) turns: Option<String>,
    pub(super) budget: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Relay {
    pub(super) to_client: Vec<u8>,
    pub(super) to_claude: Vec<u8>,
    pub(super) events: Vec<Event>,
    /// What the client has written and Claude has not been given.
    inbox: VecDeque<(FromClient, Vec<u8>)>,
    phase: Phase,
    exchange: Exchange,
    setup: Setup,
    withheld: Withheld,
    /// The ids that we have given to messages, each with the client's that it stands for.
    aliases: VecDeque<(String, Vec<String>)>,
    /// What earlier Claudes have counted of the turn that is being carried on.
    tally: Option<Tally>,
    ending: Ending,
    /// The words with which a turn fails that we have stopped.
    why_stopped: String,
    session: Option<String>,
    caps: Caps,
    /// The config dir that the client takes to be Claude's.
    clients_dir: Utf8PathBuf,
    /// The folder of a plugin that we have given Claude, of which the client knows nothing.
    our_plugin: Option<Utf8PathBuf>,
    seen: Seen,
    /// The MCP servers that the client runs itself.
    pub(super) clients_servers: HashSet<String>,
}

/// What the client has had.
#[derive(Debug, Default)]
struct Seen {
    results: u64,
    last_result: Vec<u8>,
    /// Its last result was a failure that we had withheld.
    ends_in_failure: bool,
    reports_state: bool,
    /// Claude's count of results is no longer the client's.
    is_renumbered: bool,
}

impl Relay {
    /// With `has_prompt`, Claude begins a turn by itself.
    pub(super) fn new(has_prompt: bool, caps: Caps, clients_dir: Utf8PathBuf) -> Self {
        let exchange = Exchange { in_turn: has_prompt, ..Exchange::default() };
        Self { exchange, caps, clients_dir, ..Self::default() }
    }

    pub(super) fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    pub(super) fn sets_fast_mode(&self) -> bool {
        self.setup.sets_fast_mode()
    }

    pub(super) fn model(&self) -> Option<&str> {
        self.setup.model.current()
    }

    /// The model, if it is no longer the one that the first Claude was started with.
    pub(super) fn changed_model(&self) -> Option<&str> {
        self.setup.model.changed()
    }

    pub(super) fn expect_model(&mut self, model: String) {
        self.setup.model.expect(model);
    }

    /// The usage manager has put the conversation on `model`.
    pub(super) fn set_model(&mut self, model: String) {
        self.setup.model.on_named(model);
    }

    pub(super) fn hide_plugin(&mut self, dir: Utf8PathBuf) {
        self.our_plugin = Some(dir);
    }

    pub(super) fn hides_a_plugin(&self) -> bool {
        self.our_plugin.is_some()
    }

    pub(super) fn has_ended_a_turn(&self) -> bool {
        self.exchange.has_ended_a_turn
    }

    /// Whether the client's next frame is a message that would begin a turn for the model.
    pub(super) fn has_a_message_waiting(&self) -> bool {
        let is_next = matches!(
            self.inbox.front(),
            Some((FromClient::Message { command: None | Some(Command::Other), .. }, _))
        );
        is_next && !self.is_busy() && !self.is_withholding()
    }

    /// Takes that message, so that Claude never gets it.
    pub(super) fn take_message(&mut self) -> Option<Vec<u8>> {
        if !self.has_a_message_waiting() {
            return None;
        }
        self.inbox.pop_front().map(|(_, line)| line)
    }

    /// What the client has set that the next Claude could not be given.
    pub(super) fn unrepeatable(&self) -> Option<&str> {
        self.setup.unrepeatable()
    }

    /// Whether the client has set a deny or an ask rule.
    pub(super) fn has_restrictions(&self) -> bool {
        self.setup.has_restrictions()
    }

    pub(super) fn tasks(&self) -> Tasks {
        self.exchange.tasks
    }

    pub(super) fn ending(&self) -> &Ending {
        &self.ending
    }

    /// Whether a turn is running, or a message waits for one.
    pub(super) fn is_busy(&self) -> bool {
        self.exchange.in_turn || !self.exchange.messages.is_empty()
    }

    /// Whether Claude waits for the client, as for a permission.
    pub(super) fn is_asking(&self) -> bool {
        !self.exchange.claudes_requests.is_empty()
    }

    /// Whether either side waits for the other's answer, which a move would lose.
    pub(super) fn has_open_requests(&self) -> bool {
        self.is_asking() || !self.exchange.clients_requests.is_empty()
    }

    /// Whether all that keeps it busy is messages for which a working Claude has begun no turn.
    pub(super) fn is_between_turns(&self) -> bool {
        let Exchange { messages, in_turn, has_ended_a_turn, .. } = &self.exchange;
        *has_ended_a_turn && !in_turn && !messages.is_empty()
    }

    /// Takes those messages for dropped, or for answered by a Claude that does not say so.
    pub(super) fn forget_messages(&mut self) {
        self.exchange.messages.clear();
    }

    /// How many bytes of the client's are waiting.
    pub(super) fn backlog(&self) -> usize {
        self.inbox.iter().map(|(_, line)| line.len()).sum()
    }

    pub(super) fn ends_in_failure(&self) -> bool {
        self.seen.ends_in_failure
    }

    pub(super) fn hear_client(&mut self, line: Vec<u8>) {
        self.inbox.push_back((FromClient::read(&line), line));
    }

    /// Answers each waiting claim to which there is an `objection`, so that Claude never gets it.
    pub(super) fn refuse_claims(&mut self, objection: impl Fn(&Claim) -> Option<String>) {
        self.inbox.retain(|(frame, _)| {
            let FromClient::Request { id, setting: Some(Setting::Claim(claim)) } = frame else {
                return true;
            };
            let Some(why) = objection(claim) else { return true };
            self.to_client.extend(write::refusal(id, &why));
            false
        });
    }

    /// Replaces the settings in each waiting `initialize` by what `amend` makes of them.
    pub(super) fn amend_settings(&mut self, mut amend: impl FnMut(Value) -> Value) {
        for (frame, line) in &mut self.inbox {
            if matches!(frame, FromClient::Request { setting: Some(Setting::Initial), .. }) {
                *line = stream::with_settings(line, &mut amend);
            }
        }
    }

    /// Gives Claude what `gate` lets through.
    pub(super) fn pump(&mut self, gate: Gate) {
        self.correct_setup();
        let mut is_behind_another = false;
        for (frame, line) in std::mem::take(&mut self.inbox) {
            // What stops or steers a turn must not wait behind a message that waits for its end.
            let may_overtake = self.is_busy() || self.is_withholding();
            let is_next = gate == Gate::Open && !is_behind_another && !self.is_withholding();
            let passes = match &frame {
                FromClient::Response { .. } => true,
                FromClient::Message { command: Some(Command::Switch(_)), .. } => {
                    is_next && !self.is_busy() && !self.has_open_requests()
                }
                FromClient::Message { .. } | FromClient::Other => is_next,
                _ => gate != Gate::Shut && (!is_behind_another || may_overtake),
            };
            if passes {
                is_behind_another |=
                    matches!(frame, FromClient::Message { command: Some(Command::Switch(_)), .. });
                self.pass(frame, line);
            } else {
                is_behind_another = true;
                self.inbox.push_back((frame, line));
            }
        }
    }

    fn correct_setup(&mut self) {
        if matches!(self.phase, Phase::Running) {
            for mut request in self.setup.corrections() {
                self.exchange.our_requests.insert(request.id);
                self.to_claude.append(&mut request.line);
            }
        }
    }

    fn pass(&mut self, frame: FromClient, mut line: Vec<u8>) {
        match frame {
            FromClient::Message { command: Some(Command::Switch(words)), .. } => {
                return self.events.push(Event::Switch { words, message: line });
            }
            FromClient::Message { id, command } => {
                let id = id.unwrap_or_else(|| {
                    let id = self.alias(Vec::new());
                    line = stream::with_uuid(std::mem::take(&mut line), &id);
                    id
                });
                match command {
                    Some(Command::Model(model)) => self.setup.model.on_typed(model),
                    Some(_) => drop(self.exchange.commands.insert(id.clone())),
                    None => {}
                }
                self.exchange.has_been_stopped &= self.is_busy();
                self.exchange.messages.insert(id);
                self.ending = Ending::Normally;
            }
            FromClient::Request { id, setting } => {
                if let Some(setting) = setting {
                    line = self.setup.ask(&id, setting, line);
                }
                line = stream::with_last_seen(line, |seen| self.newest_alias_of(seen).cloned());
                self.exchange.clients_requests.insert(id);
            }
            FromClient::Interrupt { id } => {
                if self.is_withholding() {
                    self.give_up();
                }
                self.exchange.has_been_stopped = false;
                self.exchange.clients_requests.insert(id);
            }
            FromClient::Cancel { id } => drop(self.exchange.clients_requests.remove(&id)),
            FromClient::Response { id, updates } => {
                if self.exchange.claudes_requests.remove(&id) {
                    self.setup.on_permission_updates(&updates);
                }
            }
            FromClient::Other => {}
        }
        lines::append(&mut self.to_claude, line);
        self.correct_setup();
    }

    /// The last message of ours that has carried on the client's message `id`.
    fn newest_alias_of(&self, id: &str) -> Option<&String> {
        let (ours, _) =
            self.aliases.iter().rfind(|(_, theirs)| theirs.iter().any(|it| it == id))?;
        Some(ours)
    }

    /// A new id for a message, which stands for `theirs` in all that the client gets.
    fn alias(&mut self, theirs: Vec<String>) -> String {
        // Claude may name a message a little after its end.
        const KEPT: usize = 4;
        while self.aliases.len() > KEPT && !self.exchange.messages.contains(&self.aliases[0].0) {
            self.aliases.pop_front();
        }
        let id = write::new_id();
        self.aliases.push_back((id.clone(), theirs));
        id
    }

    /// Answers the client's `message` with `text`, in a turn of our own.
    pub(super) fn answer(
        &mut self,
        session: &str,
        message: &[u8],
        text: &str,
        echoes: bool,
        reports_state: bool,
        fails: bool,
    ) {
        let Seen { results: index, ref last_result, .. } = self.seen;
        let reports_state = reports_state || self.seen.reports_state;
        let turn = write::LocalTurn {
            session,
            message,
            text,
            last_result,
            index,
            echoes,
            reports_state,
            fails,
        };
        self.to_client.extend(turn.lines().concat());
        (self.seen.results, self.seen.is_renumbered) = (index + 1, true);
        self.seen.ends_in_failure = fails;
    }

    /// Claude is about to be ended for a move.
    pub(super) fn leave(&mut self) {
        self.phase = Phase::Leaving;
    }

    /// Asks for the session's rules. Those that a hook in the settings has set never passed us.
    pub(super) fn ask_for_rules(&mut self) {
        let id = write::new_id();
        self.to_claude.extend(write::list_rules(&id));
        self.exchange.rules_request = Some(id);
    }

    pub(super) fn note_permissions(&mut self, in_force: Permissions) {
        self.setup.reported = in_force;
    }

    /// Claude has exited.
    pub(super) fn lose_claude(&mut self) {
        self.exchange = Exchange::default();
        self.to_claude.clear();
    }

    /// The next Claude has been started.
    pub(super) fn arrive(&mut self, arrival: Arrival) {
        let replays = self.setup.arrive(arrival);
        self.to_claude = replays.front().map(|first| first.line.clone()).unwrap_or_default();
        (self.phase, self.seen.is_renumbered) = (Phase::Arriving(replays), true);
    }
}

#[cfg(test)]
mod tests;
