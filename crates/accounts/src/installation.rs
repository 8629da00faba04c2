//! Installing all that the manifest names, for setup, migrate and doctor alike.

use camino::Utf8Path;
use switch_install::manifest::InstallManifest;
use switch_install::{commands, entries, profiles, programs};
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_profile::{Profile, Shell};
use switch_types::{Env, vars};

use crate::import;

/// Installs all that the manifest names.
pub(crate) fn install(
    builder: &mut PlanBuilder,
    programs: &Utf8Path,
    why: String,
) -> Result<(), PlanError> {
    programs::install(builder, programs)?;
    // The manifest is saved before the user's files change, so that uninstall can follow a crash.
    let before_users_files = builder.position();
    import::python::convert_usage(builder)?;
    commands::sync_commands(builder)?;
    profiles::write_shell_files(builder)?;
    let manifest = InstallManifest::of(builder)?.unwrap_or_default();
    for profile in manifest.with_blocks() {
        profiles::add_block(builder, &profile)?;
    }
    for file in profiles::login_files(builder, &manifest) {
        profiles::add_login_block(builder, &file)?;
    }
    for account in builder.registry().accounts().to_vec() {
        entries::install(builder, &account)?;
    }
    import::python::remove_script(builder)?;
    builder.save_registry_at(before_users_files, why);
    Ok(())
}

/// Puts back what is missing, and the binaries from the dir `programs`, once setup has run.
///
/// A part that is refused stops no other, and doctor goes on reporting it.
pub(crate) fn repair(builder: &mut PlanBuilder, programs: &Utf8Path) -> Result<(), PlanError> {
    let Some(mut manifest) = InstallManifest::of(builder)? else { return Ok(()) };
    for profile in missed_zsh_profiles(builder.state().home(), &manifest) {
        manifest.add_profile(&profile);
    }
    manifest.store(builder)?;
    let _ = programs::refresh(builder, programs);
    let before_users_files = builder.position();
    if builder.entry(&builder.state().binary("launch"))? != Entry::Missing {
        let _ = commands::sync_commands(builder);
    }
    let _ = profiles::write_shell_files(builder);
    for profile in manifest.with_blocks() {
        let _ = profiles::add_block(builder, &profile);
    }
    for file in profiles::login_files(builder, &manifest) {
        let _ = profiles::add_login_block(builder, &file);
    }
    for account in builder.registry().accounts().to_vec() {
        let _ = entries::install(builder, &account);
    }
    let _ = import::python::remove_script(builder);
    builder.save_registry_at(before_users_files, "record what is installed".to_owned());
    Ok(())
}

/// The profiles that zsh reads in a new terminal and that lack our block, when that is in `~/.zshrc`.
pub(crate) fn missed_zsh_profiles(home: &Utf8Path, manifest: &InstallManifest) -> Vec<Profile> {
    let known = manifest.profiles();
    if !known.contains(&Profile::new(Shell::Zsh, home.join(".zshrc"))) {
        return Vec::new();
    }
    let usual_path = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin";
    let new_terminal = Env::default().with(vars::HOME, home).with(vars::PATH, usual_path);
    let mut read = switch_profile::zsh_profiles(&new_terminal);
    read.retain(|profile| !known.contains(profile));
    read
}
