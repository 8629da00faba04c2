//! A finished plan: showing it, and applying it.

use std::fmt;
use std::hash::{Hash, Hasher};

use camino::Utf8PathBuf;
use switch_files::Backup;
use switch_registry::{Registry, StateDir};

use crate::{Change, PlanBuilder, PlanError};

type Planner = Box<dyn Fn(&mut PlanBuilder) -> Result<(), PlanError> + Send>;

/// What a command would change. Having one has changed nothing.
pub struct Plan {
    builder: PlanBuilder,
    planner: Planner,
    repairing: bool,
}

/// What is left to say after a plan has been applied.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Applied {
    /// What the user may want to know.
    pub notes: Vec<String>,
    /// What the user should act on.
    pub warnings: Vec<String>,
    /// The dir with copies of the user's files as they were, if any was changed.
    pub backup: Option<Utf8PathBuf>,
}

impl Plan {
    /// Plans with `planner`, which runs again under the registry's lock and so should be quick.
    pub fn new(
        state: &StateDir,
        planner: impl Fn(&mut PlanBuilder) -> Result<(), PlanError> + Send + 'static,
    ) -> Result<Self, PlanError> {
        Self::build(state, Box::new(planner), false)
    }

    /// As [`Plan::new`], but a registry that cannot be read starts out empty, for `planner` to fill.
    pub fn repairing(
        state: &StateDir,
        planner: impl Fn(&mut PlanBuilder) -> Result<(), PlanError> + Send + 'static,
    ) -> Result<Self, PlanError> {
        Self::build(state, Box::new(planner), true)
    }

    fn build(state: &StateDir, planner: Planner, repairing: bool) -> Result<Self, PlanError> {
        let mut builder = PlanBuilder::new(state, repairing)?;
        planner(&mut builder)?;
        if !builder.steps.is_empty() {
            // Check now: a registry that is refused at its save would leave the job half done.
            state.check_registry(builder.registry())?;
        }
        Ok(Self { builder, planner, repairing })
    }

    /// Makes exactly the changes that were previewed, and reports each one once it is made.
    ///
    /// If the same command would now do something else, it fails with [`PlanError::Stale`].
    pub fn apply(self, report: impl FnMut(&Change)) -> Result<Applied, PlanError> {
        let shown = self.fingerprint();
        self.commit(Some(shown), report)
    }

    /// Does whatever the command needs by now, for when nobody has confirmed a preview.
    pub fn apply_latest(self, report: impl FnMut(&Change)) -> Result<Applied, PlanError> {
        self.commit(None, report)
    }

    fn commit(
        self,
        shown: Option<String>,
        mut report: impl FnMut(&Change),
    ) -> Result<Applied, PlanError> {
        if self.is_empty() {
            return Ok(Applied {
                notes: self.builder.notes.texts,
                warnings: self.builder.warnings.texts,
                backup: None,
            });
        }
        let state = self.builder.state();
        if let Some(step) = &self.builder.obstacle {
            step.commit_edit()?;
            report(&step.change(state));
        }
        let lock = state.lock_registry()?;
        let latest = Self::build(state, self.planner, self.repairing)?;
        if shown.is_some_and(|shown| shown != latest.fingerprint()) {
            return Err(PlanError::Stale { path: None });
        }

        let PlanBuilder { steps, last, notes, warnings, .. } = latest.builder;
        let stamp = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ").to_string();
        let backup = Backup::new(&state.backups(), &stamp);
        for step in &steps {
            step.back_up(&backup)?;
        }
        let backup = backup.finish();
        for step in steps {
            let change = step.change(state);
            step.commit(&lock)?;
            report(&change);
        }
        drop(lock);
        for (change, action) in last {
            action()?;
            report(&change);
        }
        Ok(Applied { notes: notes.texts, warnings: warnings.texts, backup })
    }

    /// The accounts as it would leave them.
    pub fn registry(&self) -> &Registry {
        self.builder.registry()
    }

    /// Whether there is nothing to change.
    pub fn is_empty(&self) -> bool {
        self.builder.steps.is_empty() && self.builder.last.is_empty()
    }

    /// Every change, in the order that it would be made.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        self.builder.changes()
    }

    /// A unified diff of the user's files. It is safe to print.
    pub fn diff(&self) -> String {
        self.builder.steps.iter().filter_map(|step| step.diff()).map(|diff| diff + "\n").collect()
    }

    /// The [diff](Plan::diff), then a line for each change. It is safe to print.
    pub fn preview(&self) -> String {
        self.changes().fold(self.diff(), |text, change| text + &change.to_string() + "\n")
    }

    /// What the user may want to know.
    pub fn notes(&self) -> &[String] {
        &self.builder.notes.texts
    }

    /// What the user should know before agreeing.
    pub fn warnings(&self) -> &[String] {
        &self.builder.warnings.texts
    }

    /// A short text that is the same for two plans only if they make the same changes.
    pub fn fingerprint(&self) -> String {
        let mut hasher = switch_files::stable_hasher();
        for step in &self.builder.steps {
            (step.change(self.builder.state()), step.edit()).hash(&mut hasher);
        }
        self.builder.last.iter().for_each(|(change, _)| change.hash(&mut hasher));
        format!("{:016x}", hasher.finish())
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.changes()).finish()
    }
}
