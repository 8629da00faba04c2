//! What the client has set up in Claude, and a resumed Claude has forgotten.

use std::collections::VecDeque;

use camino::Utf8PathBuf;
use serde_json::{Map, Value};
use switch_claude::claude_mod::Permissions;
use switch_claude::skills::Turn;
use switch_claude::stream::{self, Claim, SessionPermissions, Setting, write};

use super::model::Model;

const PERMISSIONS: &str = "permissions";

/// A request of ours to the next Claude.
#[derive(Debug)]
pub(super) struct Replay {
    pub(super) id: String,
    pub(super) line: Vec<u8>,
    /// If it is refused, this Claude would not be the one that the client set up.
    pub(super) is_needed: bool,
}

impl Replay {
    fn new(make: impl FnOnce(&str) -> Vec<u8>) -> Self {
        let id = write::new_id();
        Self { line: make(&id), id, is_needed: true }
    }
}

/// What the host knows of a Claude that takes the conversation over.
#[derive(Debug, Default)]
pub(crate) struct Arrival {
    pub(crate) cwd: Utf8PathBuf,
    /// What commands and skills have set for the turn that it carries on.
    pub(crate) turn: Turn,
    /// The model to go back to afterwards, if it was started on that turn's.
    pub(crate) own_model: Option<String>,
    /// Its settings, if it takes them in `initialize`.
    pub(crate) settings: Option<Value>,
}

/// A request of the client's.
#[derive(Debug)]
struct Request {
    id: String,
    setting: Setting,
    line: Vec<u8>,
}

#[derive(Debug, Default)]
pub(super) struct Setup {
    pub(super) model: Model,
    /// The requests that Claude has yet to accept.
    asked: Vec<Request>,
    /// Those that are sent again as they came.
    accepted: Vec<Request>,
    flags: Map<String, Value>,
    mode: Option<String>,
    session: SessionPermissions,
    /// What the mod of this Claude last said. A script's Claude exits before it can be asked.
    pub(super) reported: Permissions,
    /// The first thing that the client has set and we could not set again.
    unrepeatable: Option<String>,
    /// The first Claude has none, and holds the session's permissions itself.
    arrival: Option<Arrival>,
    /// The setting `permissions`, as this Claude was last given it.
    given: Value,
    has_turn_ended: bool,
}

impl Setup {
    pub(super) fn unrepeatable(&self) -> Option<&str> {
        self.unrepeatable.as_deref()
    }

    pub(super) fn sets_fast_mode(&self) -> bool {
        self.flags.get("fastMode").is_some_and(|it| it == true)
    }

    /// Whether the client or a hook has set a deny or an ask rule.
    pub(super) fn has_restrictions(&self) -> bool {
        let all = self.session.added_to(self.clients_permissions(), "/".into());
        let has_rules = |list| all[list].as_array().is_some_and(|it| !it.is_empty());
        has_rules("deny") || has_rules("ask") || self.reported.has_restrictions()
    }

    /// Notes a request, and returns the line that Claude is to get for it.
    pub(super) fn ask(&mut self, id: &str, setting: Setting, line: Vec<u8>) -> Vec<u8> {
        let sets_permissions =
            matches!(&setting, Setting::Flags(it) if it.contains_key(PERMISSIONS));
        self.asked.push(Request { id: id.to_owned(), setting, line: line.clone() });
        if !sets_permissions || self.arrival.is_none() {
            return line;
        }
        // As it came, it would take away the rules that we have put in that setting.
        self.given = self.permissions();
        stream::with_flag(&line, PERMISSIONS, &self.given)
    }

    /// Whether the open request `id` names a model.
    pub(super) fn asks_for_a_model(&self, id: &str) -> bool {
        self.asked.iter().filter(|it| it.id == id).any(|it| match &it.setting {
            Setting::Flags(flags) => flags.contains_key("model"),
            setting => matches!(setting, Setting::Model(_)),
        })
    }

    /// Notes Claude's answer, and returns the claim that it accepts, if it does.
    pub(super) fn on_answer(&mut self, id: &str, is_accepted: bool) -> Option<Box<Claim>> {
        let request = self.asked.remove(self.asked.iter().position(|it| it.id == id)?);
        if !is_accepted {
            return None;
        }
        let claim = if let Setting::Claim(it) = &request.setting { Some(it.clone()) } else { None };
        self.keep(request);
        claim
    }

    fn keep_claim(&mut self, claim: Claim) {
        if let Some(part) = claim.unrepeatable() {
            self.unrepeatable.get_or_insert(format!("`{part}` in its claim of a spare"));
        }
        match self.accepted.iter_mut().find(|it| it.setting == Setting::Initial) {
            Some(initial) => initial.line = claim.added_to(&initial.line),
            None => {
                let line = claim.added_to(&write::initialize(""));
                self.accepted
                    .insert(0, Request { id: String::new(), setting: Setting::Initial, line });
            }
        }
        self.mode = claim.permission_mode.or(self.mode.take());
    }

    fn keep(&mut self, mut request: Request) {
        match request.setting {
            Setting::Mode(mode) => return self.on_mode(mode),
            Setting::Claim(claim) => return self.keep_claim(*claim),
            Setting::Model(model) => return self.model.on_named(model),
            Setting::Unrepeatable(name) => {
                self.unrepeatable.get_or_insert(format!("the request `{name}`"));
                return;
            }
            Setting::Flags(mut flags) => {
                // Set again, it would undo a model that was chosen later.
                if let Some(model) = flags.remove("model") {
                    self.keep(Request { setting: Setting::model(&model), ..request });
                }
                return self.flags.append(&mut flags);
            }
            Setting::Servers(ref names) => self.forget_servers_other_than(names),
            Setting::Initial | Setting::Root | Setting::Other { .. } => {}
        }
        request.line = stream::with_request_id(&request.line, "");
        let is_undone = |earlier: &&mut Request| match (&earlier.setting, &request.setting) {
            (Setting::Servers(_), Setting::Servers(_)) => true,
            (earlier @ Setting::Other { replaces: true, .. }, later) => earlier == later,
            _ => false,
        };
        // It takes the earlier one's place, since the requests after that may depend on it.
        if let Some(earlier) = self.accepted.iter_mut().find(is_undone) {
            *earlier = request;
        } else if self.accepted.last().is_none_or(|last| last.line != request.line) {
            self.accepted.push(request);
        }
    }

    /// Forgets what was set for the client's servers that are gone, which Claude would refuse.
    fn forget_servers_other_than(&mut self, names: &[String]) {
        let before = self.accepted.iter().find_map(|it| match &it.setting {
            Setting::Servers(before) => Some(before.clone()),
            _ => None,
        });
        for gone in before.into_iter().flatten().filter(|it| !names.contains(it)) {
            self.accepted.retain(
                |it| !matches!(&it.setting, Setting::Other { server: Some(it), .. } if *it == gone),
            );
        }
    }

    pub(super) fn on_permission_updates(&mut self, updates: &[Value]) {
        for update in updates {
            if let Err(what) = self.session.update(update) {
                self.unrepeatable.get_or_insert(what.to_string());
            }
        }
    }

    pub(super) fn on_rules_listed(&mut self, answer: &[u8]) {
        self.session.add_listed(answer);
    }

    pub(super) fn on_mode(&mut self, mode: String) {
        self.mode = Some(mode);
    }

    /// Whether this Claude has taken the conversation over from another.
    pub(super) fn has_arrived(&self) -> bool {
        self.arrival.is_some()
    }

    /// Whether this Claude runs a turn on the model of a command or skill, at our request.
    pub(super) fn has_borrowed_model(&self) -> bool {
        self.arrival.as_ref().is_some_and(|it| it.own_model.is_some())
    }

    pub(super) fn on_turn_ended(&mut self) {
        self.has_turn_ended = true;
    }

    fn clients_permissions(&self) -> Value {
        let asked = self.asked.iter().rev().find_map(|it| match &it.setting {
            Setting::Flags(flags) => flags.get(PERMISSIONS),
            _ => None,
        });
        asked.or(self.flags.get(PERMISSIONS)).cloned().unwrap_or_default()
    }

    /// What the setting `permissions` should be in this Claude.
    fn permissions(&self) -> Value {
        let clients = self.clients_permissions();
        let Some(Arrival { cwd, turn, .. }) = &self.arrival else { return clients };
        self.session.clone().denying(&turn.denied).added_to(clients, cwd)
    }

    /// The requests that set it all up again, in order. There is at least one.
    pub(super) fn arrive(&mut self, arrival: Arrival) -> VecDeque<Replay> {
        if let Some(settings) = &arrival.settings {
            for initial in self.accepted.iter_mut().filter(|it| it.setting == Setting::Initial) {
                initial.line = stream::with_settings(&initial.line, |_| settings.clone());
            }
        }
        self.arrival = Some(arrival);
        self.has_turn_ended = false;
        self.asked.clear();
        self.session.add(&std::mem::take(&mut self.reported));
        self.given = self.permissions();
        let mut flags = self.flags.clone();
        if !self.given.is_null() {
            flags.insert(PERMISSIONS.to_owned(), self.given.clone());
        }

        let again = |it: &Request| Replay {
            // Claude refuses a repository that it remembers, or that it now works in.
            is_needed: it.setting != Setting::Root,
            ..Replay::new(|id| stream::with_request_id(&it.line, id))
        };
        let mut all = VecDeque::from_iter(self.accepted.iter().map(again));
        if !flags.is_empty() {
            // Settings may bring the servers that later requests are about.
            let at = self.accepted.iter().take_while(|it| it.setting == Setting::Initial).count();
            all.insert(at, Replay::new(|id| write::apply_flags(id, &flags)));
        }
        if let Some(mode) = &self.mode {
            all.push_back(Replay::new(|id| write::set_mode(id, mode)));
        }
        if all.is_empty() {
            all.push_back(Replay { is_needed: false, ..Replay::new(write::probe) });
        }
        all
    }

    /// The requests that a resumed Claude needs now: what we gave it for a turn ends with that turn,
    /// and a rule that we gave it ends when the client takes it back.
    pub(super) fn corrections(&mut self) -> Vec<Replay> {
        let Some(arrival) = &mut self.arrival else { return Vec::new() };
        let mut requests = Vec::new();
        if self.has_turn_ended {
            arrival.turn = Turn::default();
            if let Some(model) = arrival.own_model.take() {
                let model = self.model.changed().unwrap_or(&model);
                requests.push(Replay::new(|id| write::set_model(id, model)));
            }
        }
        let wanted = self.permissions();
        if wanted != self.given {
            let flags = Map::from_iter([(PERMISSIONS.to_owned(), wanted.clone())]);
            requests.push(Replay::new(|id| write::apply_flags(id, &flags)));
            self.given = wanted;
        }
        requests
    }
}
