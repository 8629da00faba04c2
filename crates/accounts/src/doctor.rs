//! Finding what is wrong with an installation, and mending what is safe to mend.
//!
//! A check that can mend what it finds does both in one function, on a draft plan. [`examine`]
//! throws the draft away and [`repair`] keeps it, so the two cannot disagree.

mod claude;
mod history;
mod links;
mod logins;
mod settings;
mod shells;
mod state;

use std::collections::HashSet;
use std::fmt;

use camino::Utf8Path;
use jiff::Timestamp;
use switch_registry::StateDir;
use switch_types::text::printable;
use switch_types::{Env, Hint};

use crate::plan::{Draft, Plan, PlanError};
use crate::setup;

/// Something that is wrong, and what to do about it. Its texts are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub problem: String,
    /// What mends it, as a phrase.
    pub mend: String,
    /// Whether [`repair`] mends it.
    pub fixable: bool,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Something does not work.
    Problem,
    /// All works, but perhaps not as the user expects, or not for long.
    Warning,
}

impl Finding {
    pub(crate) fn problem(problem: impl fmt::Display, mend: impl fmt::Display) -> Self {
        let shown = |text: &dyn fmt::Display| printable(&text.to_string()).into_owned();
        let (problem, mend) = (shown(&problem), shown(&mend));
        Self { severity: Severity::Problem, problem, mend, fixable: false }
    }

    pub(crate) fn warning(problem: impl fmt::Display, mend: impl fmt::Display) -> Self {
        Self::problem(problem, mend).minor()
    }

    /// A problem that [`repair`] mends. `how` goes on from "`switchctl doctor --fix`".
    pub(crate) fn fixable(problem: impl fmt::Display, how: impl fmt::Display) -> Self {
        Self { fixable: true, ..Self::problem(problem, format!("`switchctl doctor --fix` {how}")) }
    }

    pub(crate) fn of_error(error: &dyn Hint) -> Self {
        let mend = error.hint().unwrap_or_else(|| "check the permissions there".to_owned());
        Self::problem(error, mend)
    }

    fn minor(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.problem, self.mend)
    }
}

/// Everything that is wrong, worst first, for a user in `cwd` who runs the binaries in the dir
/// `programs`. It asks Claude about every login, and writes only what it learns from that.
pub fn examine(
    state: &StateDir,
    env: &Env,
    programs: &Utf8Path,
    cwd: Option<&Utf8Path>,
    now: Timestamp,
) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut draft = match Draft::new(state, true) {
        Ok(draft) => draft,
        Err(error) => return vec![Finding::of_error(&error)],
    };
    if !state::open_registry(&mut draft, &mut found) {
        return found;
    }
    // Answers from Claude are kept in the state dir, so it is asked only once that works.
    let may_ask = found.is_empty();
    let registry = draft.registry().clone();
    let claude = claude::find(state, env, may_ask, &mut found);
    mendable(&mut draft, &mut found);
    found.extend(setup::missing(state, &registry, programs));
    shells::check(&draft, env, &mut found);
    settings::check(state, env, &registry, cwd, &mut found);
    history::check(&draft, &mut found);
    state::check_references(state, &registry, &mut found);
    if claude && may_ask {
        logins::check(state, env, &registry, now, &mut found);
    }

    let mut seen = HashSet::new();
    found.retain(|finding| seen.insert(finding.problem.clone()));
    found.sort_by_key(|finding| finding.severity);
    found
}

fn mendable(draft: &mut Draft, found: &mut Vec<Finding>) {
    links::check(draft, found);
    state::clear_leftovers(draft, found);
}

/// The plan that mends every [fixable](field@Finding::fixable) finding. It deletes nothing of the user's.
pub fn repair(state: &StateDir, programs: &Utf8Path) -> Result<Plan, PlanError> {
    let programs = programs.to_owned();
    Plan::repairing(state, move |draft| {
        let found = &mut Vec::new();
        if state::open_registry(draft, found) {
            // Links come first, or our entries would go into a new file where a link belongs.
            mendable(draft, found);
            setup::repair(draft, &programs)?;
        }
        Ok(())
    })
}

/// Names for a sentence: "`a`, `b`".
fn quoted(names: impl IntoIterator<Item = impl fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
