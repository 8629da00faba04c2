//! Importing accounts from other tools. Dirs are registered where they are: nothing is copied,
//! moved or linked, so every login stays.

use camino::Utf8Path;
use switch_install::manifest::InstallManifest;
use switch_install::survey::Survey;
use switch_install::{commands, entries, profiles};
use switch_plan::{Plan, PlanError};
use switch_registry::StateDir;
use switch_types::Env;

use crate::import::{describe, hand_made, import, import_bridge, open_registry, sharing};
use crate::installation;

/// The plan that imports from the Python `/switch` skill, pi-claude-bridge and hand-made dirs.
///
/// The Python skill cannot work beside us, so taking it over also installs the binaries in the dir
/// `programs`, as setup does.
pub fn plan(state: &StateDir, env: &Env, programs: &Utf8Path) -> Result<Plan, PlanError> {
    let (env, programs) = (env.clone(), programs.to_owned());
    let survey = Survey::take(&switch_profile::find_profiles(&env), &env);
    let wrapper = survey.wrapper(state).map(|it| it.path);
    Plan::repairing(state, move |builder| {
        open_registry(builder)?;
        let known = builder.registry().accounts().len();
        import_bridge(builder)?;
        for (name, dir) in hand_made(builder, &env)? {
            import(builder, &name, dir, &[])?;
        }
        sharing::record(builder, known);
        let why = describe(builder, known);
        InstallManifest::update(builder, |manifest| {
            manifest.wrapper = wrapper.clone().or(manifest.wrapper.take());
        })?;
        survey.describe(builder);
        match InstallManifest::of(builder)? {
            Some(manifest) if manifest.python.is_some() => {
                return installation::install(builder, &programs, why);
            }
            None if !builder.registry().accounts().is_empty() => {
                builder.note("run `switchctl setup` to start using these accounts");
            }
            Some(_) => profiles::write_shell_files(builder)?,
            None => {}
        }
        let before_users_files = builder.position();
        commands::sync_commands(builder)?;
        for account in builder.registry().accounts().to_vec() {
            entries::install(builder, &account)?;
        }
        builder.save_registry_at(before_users_files, why);
        Ok(())
    })
}
