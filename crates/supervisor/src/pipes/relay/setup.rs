//! What the client has set up in Claude, and a resumed Claude has forgotten.

use std::collections::{HashMap, VecDeque};

use switch_claude::stream::{self, Setting, write};

/// A request of ours to the next Claude.
#[derive(Debug)]
pub(super) struct Replay {
    pub(super) id: String,
    pub(super) line: Vec<u8>,
    /// If it is refused, this Claude would not be the one that the client set up.
    pub(super) is_needed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Setup {
    /// The requests that Claude has yet to accept, by id.
    asked: HashMap<String, (Setting, Vec<u8>)>,
    accepted: Vec<(Setting, Vec<u8>)>,
    mode: Option<String>,
    /// The model of the last turn.
    model: Option<String>,
    /// The model that the client has named since the last turn began.
    named_model: Option<String>,
    changed_model: Option<String>,
    /// What the last `/model` asked for.
    typed_model: Option<String>,
}

impl Setup {
    pub(super) fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    pub(super) fn changed_model(&self) -> Option<&str> {
        self.named_model.as_deref().or(self.changed_model.as_deref())
    }

    pub(super) fn ask(&mut self, id: &str, setting: Setting, line: &[u8]) {
        self.asked.insert(id.to_owned(), (setting, line.to_vec()));
    }

    pub(super) fn on_answer(&mut self, id: &str, is_accepted: bool) {
        match self.asked.remove(id).filter(|_| is_accepted) {
            Some((Setting::Mode(mode), _)) => self.mode = Some(mode),
            Some((Setting::Model(model), _)) => self.named_model = Some(model),
            Some((setting, line)) => {
                if let Setting::Replaced(_) = setting {
                    self.accepted.retain(|(earlier, _)| *earlier != setting);
                }
                self.accepted.push((setting, line));
            }
            None => {}
        }
    }

    pub(super) fn on_mode(&mut self, mode: String) {
        self.mode = Some(mode);
    }

    pub(super) fn on_model_typed(&mut self, model: String) {
        self.typed_model = Some(model);
    }

    pub(super) fn on_typed_model_accepted(&mut self) {
        self.named_model = self.typed_model.take().or(self.named_model.take());
    }

    /// A turn begins on `model`, which may have changed in a way that we did not see.
    pub(super) fn on_model(&mut self, model: String) {
        let is_other = self.model.as_ref().is_some_and(|last| *last != model);
        let changed = self.named_model.take().or(is_other.then(|| model.clone()));
        self.changed_model = changed.or(self.changed_model.take());
        self.model = Some(model);
    }

    /// The requests that set it all up again, in order. There is at least one.
    pub(super) fn replays(&self) -> VecDeque<Replay> {
        let replay = |is_needed, make: &dyn Fn(&str) -> Vec<u8>| {
            let id = write::new_id();
            Replay { line: make(&id), id, is_needed }
        };
        let again = self
            .accepted
            .iter()
            .map(|(_, line)| replay(true, &|id| stream::with_request_id(line, id)));
        let mode = self.mode.iter().map(|mode| replay(true, &|id| write::set_mode(id, mode)));
        let mut all: VecDeque<_> = again.chain(mode).collect();
        if all.is_empty() {
            all.push_back(replay(false, &write::probe));
        }
        all
    }
}
