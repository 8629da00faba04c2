//! Installing all that the manifest names, for setup, migrate and doctor alike.

use camino::Utf8Path;
use switch_install::manifest::InstallManifest;
use switch_install::{commands, entries, profiles, programs};
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};

use crate::import;

/// Installs all that the manifest names.
pub(crate) fn install(
    builder: &mut PlanBuilder,
    programs: &Utf8Path,
    why: String,
) -> Result<(), PlanError> {
    programs::install(builder, programs)?;
    import::python::leave_stub(builder)?;
    // The manifest is saved before the user's files change, so that uninstall can follow a crash.
    let before_users_files = builder.position();
    import::python::convert_usage(builder)?;
    commands::sync_commands(builder)?;
    profiles::write_shell_files(builder)?;
    for profile in InstallManifest::of(builder)?.unwrap_or_default().with_blocks() {
        profiles::add_block(builder, &profile)?;
    }
    for account in builder.registry().accounts().to_vec() {
        entries::install(builder, &account)?;
    }
    builder.save_registry_at(before_users_files, why);
    Ok(())
}

/// Puts back what is missing, and the binaries from the dir `programs`, once setup has run.
///
/// A part that is refused stops no other, and doctor goes on reporting it.
pub(crate) fn repair(builder: &mut PlanBuilder, programs: &Utf8Path) -> Result<(), PlanError> {
    let Some(manifest) = InstallManifest::of(builder)? else { return Ok(()) };
    let _ = programs::refresh(builder, programs);
    let before_users_files = builder.position();
    if builder.entry(&builder.state().binary("launch"))? != Entry::Missing {
        let _ = commands::sync_commands(builder);
    }
    let _ = profiles::write_shell_files(builder);
    for profile in manifest.with_blocks() {
        let _ = profiles::add_block(builder, &profile);
    }
    for account in builder.registry().accounts().to_vec() {
        let _ = entries::install(builder, &account);
    }
    builder.save_registry_at(before_users_files, "record what is installed".to_owned());
    Ok(())
}
