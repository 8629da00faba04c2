//! What is missing from an installation.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::layout;
use switch_install::manifest::InstallManifest;
use switch_install::{commands, entries, profiles, programs};
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Registry, StateDir};

use super::Finding;
use crate::{import, installation};

/// Everything that setup would put back, given the binaries in the dir `from`. This changes nothing.
pub(super) fn missing(state: &StateDir, registry: &Registry, from: &Utf8Path) -> Vec<Finding> {
    let builder = || {
        let mut builder = PlanBuilder::new(state, true)?;
        *builder.registry_mut() = registry.clone();
        Ok::<_, PlanError>(builder)
    };
    let manifest = match builder().and_then(|builder| InstallManifest::of(&builder)) {
        Ok(Some(manifest)) => manifest,
        Ok(None) => return vec![Finding::problem("setup has not run", "run `switchctl setup`")],
        Err(error) => return vec![Finding::of_error(&error)],
    };
    // Each part is planned alone, so that one that is refused hides no other.
    let mut found = Vec::new();
    let mut check = |part: &dyn Fn(&mut PlanBuilder) -> Result<(), PlanError>,
                     name: &dyn Fn(Utf8PathBuf) -> Option<String>| {
        match builder().and_then(|mut builder| part(&mut builder).map(|()| builder)) {
            Ok(builder) => {
                found.extend(builder.changes().filter_map(|it| name(it.path)).map(repairable))
            }
            Err(error) => found.push(Finding::of_error(&error)),
        }
    };
    check(&profiles::write_shell_files, &|path| Some(format!("{path} is missing or out of date")));
    check(&commands::sync_commands, &|path| {
        Some(format!("the command {path} is missing or out of date"))
    });
    for profile in manifest.with_blocks() {
        let problem = format!("the block in {} is missing or out of date", profile.path);
        check(&|builder| profiles::add_block(builder, &profile), &|_| Some(problem.clone()));
    }
    for file in builder().map(|it| profiles::login_files(&it, &manifest)).unwrap_or_default() {
        let problem = format!("the block in {} is missing or out of date", file.path);
        check(&|builder| profiles::add_login_block(builder, &file), &|_| Some(problem.clone()));
    }
    check(&import::python::remove_script, &|path| {
        (path.parent() == Some(state.root()))
            .then(|| format!("{path} is left over from the Python skill"))
    });
    for account in registry.accounts() {
        let settings = account.config_dir.path(state.home()).join(layout::SETTINGS);
        check(&|builder| entries::install(builder, account), &|path| {
            if path.ends_with(switch_claude::entries::SKILL_PATH) {
                return Some(format!("the skill {path} is missing or out of date"));
            }
            if switch_claude::claude_mod::FILES.iter().any(|(file, _)| path.ends_with(file)) {
                return Some(format!("the mod's file {path} is missing or out of date"));
            }
            let lacking = entries::lacking(&settings).unwrap_or_default().join(" and ");
            let is_settings = switch_files::resolve(&settings).is_ok_and(|real| real == path);
            is_settings.then(|| match lacking.as_str() {
                "" => format!("our entries in {path} are out of date"),
                lacking => format!("{path} lacks our {lacking}"),
            })
        });
    }
    for profile in installation::missed_zsh_profiles(state.home(), &manifest) {
        found.push(repairable(format!("zsh reads {}, which setup did not edit", profile.path)));
    }
    let can_install = programs::PROGRAMS.iter().all(|name| programs::source(from, name).is_file());
    for name in programs::PROGRAMS.into_iter().chain([programs::WRAPPER]) {
        let copy = state.binary(name);
        if !can_install && !copy.is_file() {
            found.push(Finding::problem(
                format!("the program {copy} is missing"),
                "run `switchctl setup` in a shell",
            ));
        } else if !copy.is_file() {
            found.push(repairable(format!("the program {copy} is missing")));
        }
    }
    if programs::any_outdated(state, from) {
        let problem = format!("the programs in {} are older than those in {from}", state.libexec());
        found.push(Finding::fixable(problem, "replaces them"));
    }
    found
}

fn repairable(problem: String) -> Finding {
    Finding::fixable(problem, "puts that right")
}
