//! Finding what is wrong with an installation, and fixing what is safe to fix.
//!
//! A check that can fix what it finds does both in one function, on a plan. [`examine`]
//! throws the plan away and [`repair`] keeps it, so the two cannot disagree.

mod claude;
mod history;
mod installation;
mod links;
mod logins;
mod pools;
mod routes;
mod settings;
mod shells;
mod state;

use std::collections::HashSet;
use std::fmt;

use camino::Utf8Path;
use jiff::Timestamp;
use switch_plan::{Plan, PlanBuilder, PlanError};
use switch_registry::StateDir;
use switch_types::text::printable;
use switch_types::{Env, Hint};

pub use self::routes::routes;

/// Something that is wrong, and what to do about it. Its texts are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub problem: String,
    /// What fixes it, as a phrase.
    pub hint: String,
    /// Whether [`repair`] fixes it.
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
    pub(crate) fn problem(problem: impl fmt::Display, hint: impl fmt::Display) -> Self {
        let shown = |text: &dyn fmt::Display| printable(&text.to_string()).into_owned();
        let (problem, hint) = (shown(&problem), shown(&hint));
        Self { severity: Severity::Problem, problem, hint, fixable: false }
    }

    pub(crate) fn warning(problem: impl fmt::Display, hint: impl fmt::Display) -> Self {
        Self::problem(problem, hint).minor()
    }

    /// A problem that [`repair`] fixes. `how` goes on from "`switchctl doctor --fix`".
    pub(crate) fn fixable(problem: impl fmt::Display, how: impl fmt::Display) -> Self {
        Self { fixable: true, ..Self::problem(problem, format!("`switchctl doctor --fix` {how}")) }
    }

    pub(crate) fn of_error(error: &dyn Hint) -> Self {
        let hint = error.hint().unwrap_or_else(|| "check the permissions there".to_owned());
        Self::problem(error, hint)
    }

    fn minor(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.problem, self.hint)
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
    let mut builder = match PlanBuilder::new(state, true) {
        Ok(builder) => builder,
        Err(error) => return vec![Finding::of_error(&error)],
    };
    if !state::open_registry(&mut builder, &mut found) {
        return found;
    }
    // Answers from Claude are kept in the state dir, so it is asked only once that works.
    let may_ask = found.is_empty();
    let registry = builder.registry().clone();
    let claude = claude::find(state, env, may_ask, &mut found);
    fixable(&mut builder, &mut found);
    found.extend(installation::missing(state, &registry, programs));
    shells::check(&builder, env, cwd, &mut found);
    settings::check(state, env, &registry, cwd, &mut found);
    history::check(&builder, &mut found);
    state::check_references(state, &registry, &mut found);
    if claude && may_ask {
        logins::check(state, env, &registry, now, &mut found);
    }
    // Asking Claude may have put an account in its organisation's pool.
    pools::check(&builder, &state.registry().unwrap_or(registry), &mut found);

    let mut seen = HashSet::new();
    found.retain(|finding| seen.insert(finding.problem.clone()));
    found.sort_by_key(|finding| finding.severity);
    found
}

fn fixable(builder: &mut PlanBuilder, found: &mut Vec<Finding>) {
    links::check(builder, found);
    history::even_out_retention(builder, found);
    state::clear_leftovers(builder, found);
}

/// The plan that fixes every [fixable](field@Finding::fixable) finding. It deletes nothing of the user's.
pub fn repair(state: &StateDir, programs: &Utf8Path) -> Result<Plan, PlanError> {
    let programs = programs.to_owned();
    Plan::repairing(state, move |builder| {
        let found = &mut Vec::new();
        if state::open_registry(builder, found) {
            // Links come first, or our entries would go into a new file where a link belongs.
            fixable(builder, found);
            crate::installation::repair(builder, &programs)?;
        }
        Ok(())
    })
}
