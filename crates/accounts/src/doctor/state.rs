//! Our own state dir.

use camino::Utf8Path;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Error, Registry, StateDir};
use switch_types::text::count;

use super::Finding;
use crate::free_name::free_name;

/// Gives the plan a registry, restoring one that is damaged. Says whether it has one.
pub(super) fn open_registry(builder: &mut PlanBuilder, found: &mut Vec<Finding>) -> bool {
    let root = builder.state().root();
    if root.is_file() {
        let problem = format!("{root} is a file, where switchctl keeps a dir");
        found.push(Finding::problem(problem, "run `switchctl setup`, which moves it aside"));
        return false;
    }
    if !switch_files::is_writable(root) {
        let problem = format!("{root} is read-only, so no change to an account can be saved");
        found.push(Finding::problem(problem, "give yourself write permission on it"));
        return false;
    }
    let outcome =
        match builder.state().registry().and_then(|it| builder.state().check_registry(&it)) {
            Ok(()) => return true,
            Err(damage @ Error::Damaged { .. }) => restore(builder, &damage),
            Err(error) => Err(error.into()),
        };
    found.push(outcome.as_ref().map_or_else(|error| Finding::of_error(error), Clone::clone));
    outcome.is_ok()
}

fn restore(builder: &mut PlanBuilder, damage: &Error) -> Result<Finding, PlanError> {
    let path = builder.state().registry_path();
    // A copy, not a move: without the file a crash here would look like a fresh install.
    if let Some(bytes) = builder.read(&path)? {
        let holds_them =
            |it: &Utf8Path| builder.read(it).is_ok_and(|it| it.as_ref() == Some(&bytes));
        let kept = free_name(builder, &path, "damaged", holds_them)?;
        builder.write_own(&kept, bytes)?;
    }
    let last_good = builder.state().last_good_registry();
    let how = match &last_good {
        Some(it) => {
            format!("restores the last good copy, with {}", count(it.accounts().len(), "account"))
        }
        None => {
            builder.note(
                "run `switchctl migrate` and `switchctl setup` to register your accounts again",
            );
            "starts an empty one, since there is no good copy".to_owned()
        }
    };
    *builder.registry_mut() = last_good.unwrap_or_default();
    builder.save_registry("in place of the damaged one");
    Ok(Finding::fixable(damage, format!("{how}, and keeps what is there")))
}

pub(super) fn clear_leftovers(builder: &mut PlanBuilder, found: &mut Vec<Finding>) {
    let mut leftovers = switch_protocol::leftovers(builder.state());
    if leftovers.is_empty() {
        return;
    }
    leftovers.sort();
    let (files, dir) = (count(leftovers.len(), "file"), builder.state().requests());
    found.push(match leftovers.iter().try_for_each(|path| builder.delete_tree(path)) {
        Ok(()) => {
            Finding::fixable(format!("launchers that died left {files} in {dir}"), "clears that up")
                .minor()
        }
        Err(error) => Finding::of_error(&error),
    });
}

/// Checks what the registry and the config point at.
pub(super) fn check_references(state: &StateDir, registry: &Registry, found: &mut Vec<Finding>) {
    for account in registry.accounts() {
        let (name, dir) = (&account.name, account.config_dir.path(state.home()));
        if !dir.is_dir() {
            let hint = format!("put it back, or run `switchctl remove {name}`");
            found.push(Finding::problem(format!("{dir}, the dir of `{name}`, is missing"), hint));
        }
    }
    for binding in registry.bindings().iter().filter(|it| registry.get(&it.account).is_none()) {
        found.push(Finding::of_error(&Error::LostBinding { dir: binding.dir.clone() }));
    }
    for problem in state.config().problems {
        found.push(Finding::problem(problem, "fix it with `switchctl config edit`"));
    }
}
