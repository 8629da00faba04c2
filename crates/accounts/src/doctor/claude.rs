//! Claude Code itself.

use switch_claude::Version;
use switch_claude::query::Query;
use switch_registry::StateDir;
use switch_select::find_claude;
use switch_types::Env;

use super::Finding;

/// Checks the program and, if it `may_ask`, its version. Says whether it is there and answers.
pub(super) fn find(state: &StateDir, env: &Env, may_ask: bool, found: &mut Vec<Finding>) -> bool {
    let claude = match find_claude(state, env) {
        Ok(claude) => claude,
        Err(error) => {
            found.push(Finding::of_error(&error));
            return false;
        }
    };
    if !may_ask {
        return true;
    }
    let lock = state.identities().join("version.lock");
    let answer = Query { claude: &claude, env, lock: &lock }.version();
    match &answer {
        Ok(version) if version.is_tested() => {}
        Ok(version) => {
            let (first, beyond) = (Version::TESTED.start, Version::TESTED.end);
            let hint = if *version < first { "run `claude update`" } else { "upgrade switchctl" };
            let problem = format!(
                "Claude Code is {version}, and switchctl was tested from {first} to below {beyond}"
            );
            found.push(Finding::warning(problem, hint));
        }
        Err(error) => {
            let mut hint = format!("run `{} --version` to see why", claude.program().display());
            if matches!(error, switch_claude::Error::Io(_)) {
                hint += &format!("; if that works, make sure that {} can be written", state.root());
            }
            found.push(Finding::problem(error, hint));
        }
    }
    answer.is_ok()
}
