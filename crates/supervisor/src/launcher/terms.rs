//! Keeping a conversation's terms on disk, for a later launcher, such as that of the job that it becomes.
//!
//! That launcher starts after a terminal's may have gone, and a job can have several in its life.

use std::io;

use serde_json::{Value, json};
use switch_claude::job::Job;
use switch_machine::Terms;
use switch_registry::StateDir;

use super::{Launcher, Preparing};
use crate::host::{Host, Services};

/// The terms that are stored for the conversation `id`, and whether a job's launcher stored them.
fn load(state: &StateDir, id: &str) -> Option<(Terms, bool)> {
    let mut stored: Value =
        serde_json::from_slice(&fs_err::read(state.terms_path(id)?).ok()?).ok()?;
    let terms = serde_json::from_value(stored.get_mut("terms")?.take()).ok()?;
    Some((terms, stored["is_job"] == true))
}

/// A job's are stored even if there are none, which shows that it has had a launcher.
fn save(state: &StateDir, id: &str, terms: &Terms, is_job: bool) -> io::Result<()> {
    let Some(path) = state.terms_path(id) else { return Ok(()) };
    if !is_job && *terms == Terms::default() && !path.exists() {
        return Ok(());
    }
    let stored = json!({"version": 1, "is_job": is_job, "terms": terms});
    switch_files::write_cache(&path, stored.to_string().as_bytes())
}

impl<E: Send + 'static> Preparing<E> {
    /// Gives `job`, whose conversation is `id`, the terms that it had. If it is new, it gets those of
    /// the `original` that it is a copy of, with what is left of that one's budget and work.
    pub(crate) fn take_up_job(&mut self, id: &str, job: &Job, original: Option<&str>) {
        let Services { context, spending, .. } = &mut self.services;
        let state = &context.state;
        if let Some((terms, true)) = load(state, id) {
            return self.machine.take_up(terms, false);
        }
        let Some(original) = original else { return };
        spending.fork_from(original, state);
        if let Some((terms, _)) = load(state, original) {
            self.machine.take_up(terms, job.was_moved_at_rest());
        }
    }

    /// Claude resumes the conversation `id` on its last model, which may have stood in for the user's.
    pub(super) fn take_up_fallback(&mut self, id: &str) {
        let context = &self.services.context;
        if let Some((terms, _)) = load(&context.state, id).filter(|_| !context.args.has("--model"))
        {
            self.machine.take_up(terms.only_fallback(), false);
        }
    }
}

impl<H: Host> Launcher<'_, H> {
    /// Stores the terms if they or the conversation have changed.
    pub(super) fn store_terms(&mut self) {
        let context = &self.services.context;
        let Some(id) = self.host.conversation_id() else { return };
        let terms = self.machine.terms();
        if self.stored_terms.as_ref().is_some_and(|it| it.0 == id && it.1 == terms) {
            return;
        }
        if let Err(cause) = save(&context.state, id, &terms, context.job.is_some()) {
            self.services.log(&format!("`/switch auto` may not last in the background: {cause}"));
        }
        self.stored_terms = Some((id.to_owned(), terms));
    }
}
