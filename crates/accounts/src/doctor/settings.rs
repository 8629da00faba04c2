//! Settings and variables that switch our hooks off, or outrank an account's login.

use camino::Utf8Path;
use switch_claude::args::Args;
use switch_claude::sources::Sources;
use switch_claude::{Cause, overrides};
use switch_registry::{Registry, StateDir};
use switch_select::billed::own_credential;
use switch_types::Env;

use super::Finding;

pub(super) fn check(
    state: &StateDir,
    env: &Env,
    registry: &Registry,
    cwd: Option<&Utf8Path>,
    found: &mut Vec<Finding>,
) {
    for account in registry.accounts() {
        let sources = Sources::read(&account.config_dir.path(state.home()), cwd, &Args::default());
        let sources = sources.with_state_file(&account.config_dir, state.home());
        let sources = sources.owning(own_credential(state, account));
        found.extend(sources.hooks_off().map(by_real_path).map(|cause| {
            let problem = format!("{cause}, so `/switch` and automatic moves cannot work");
            Finding::problem(problem, cause.hint())
        }));
        found.extend(sources.overrides(env).into_iter().map(by_real_path).map(|cause| {
            let problem = format!(
                "{cause}, which outranks the account's login, so a start by name or binding and a \
                 move there are refused"
            );
            Finding::warning(problem, format!("{}, unless that is what you want", cause.hint()))
        }));
    }
    for name in overrides::in_env(env) {
        let problem = format!(
            "{name} is set: a plain `claude` may use it in place of the login, and is then never \
             moved automatically"
        );
        found.push(Finding::warning(
            problem,
            "unset it, or start with `claude-NAME`, which ignores it",
        ));
    }
}

/// Named by its real path, a file that accounts share is one finding.
fn by_real_path(cause: Cause) -> Cause {
    let path = Some(Utf8Path::new(&cause.source)).filter(|path| path.is_absolute());
    match path.and_then(|path| switch_files::resolve(path).ok()) {
        Some(real) => Cause { source: real.into(), ..cause },
        None => cause,
    }
}
