//! Which model the conversation is on.

#[derive(Debug, Default)]
pub(super) struct Model {
    /// That of the last turn, or the one that has been named since.
    current: Option<String>,
    /// That of the last turn whose model was not a command's to choose.
    own: Option<String>,
    /// The one that the client has named since such a turn began.
    named: Option<String>,
    changed: Option<String>,
    /// What the last `/model` asked for.
    typed: Option<String>,
}

impl Model {
    pub(super) fn current(&self) -> Option<&str> {
        self.current.as_deref()
    }

    /// The model, if it is no longer the one that the first Claude was started with.
    pub(super) fn changed(&self) -> Option<&str> {
        self.named.as_deref().or(self.changed.as_deref())
    }

    /// The first turn will be on `model`.
    pub(super) fn expect(&mut self, model: String) {
        self.current = Some(model).filter(|it| it != "default");
    }

    pub(super) fn on_named(&mut self, model: String) {
        self.current = Some(model.clone());
        self.named = Some(model);
    }

    pub(super) fn on_typed(&mut self, model: String) {
        self.typed = Some(model);
    }

    pub(super) fn on_typed_accepted(&mut self) {
        if let Some(model) = self.typed.take() {
            self.on_named(model);
        }
    }

    /// A turn begins on `model`, which may have changed in a way that we did not see. The model of
    /// a command's turn says nothing of the next.
    pub(super) fn on_turn(&mut self, model: String, is_commands: bool) {
        self.current = Some(model.clone());
        if is_commands {
            return;
        }
        if let Some(named) = self.named.take() {
            self.changed = Some(named);
        } else if self.own.as_ref().is_some_and(|last| *last != model) {
            self.changed = Some(model.clone());
        }
        self.own = Some(model);
    }
}
