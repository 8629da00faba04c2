//! What each account is given: our statusline, hook and skill.
//!
//! These functions add steps to a [`PlanBuilder`]. They also note what they wrote in its registry, which
//! has to be saved ahead of those steps: after a crash, a file that we created looks like the user's.

mod document;
mod settings;
mod skill;

use camino::{Utf8Path, Utf8PathBuf};
use document::Document;
pub use skill::{skill_files, uninstall_skill};
use switch_claude::layout;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::Account;

use crate::manifest::{InstallManifest, is_creation, note_creation, undo_creation};

fn parse(path: &Utf8Path, bytes: &[u8]) -> Result<Document, PlanError> {
    Document::parse(bytes).map_err(|cause| unusable(path, cause))
}

fn unusable(path: &Utf8Path, cause: String) -> PlanError {
    PlanError::unusable(path, cause, "fix the file, then run the command again")
}

/// Where the settings file `real` is kept as it was before our entries went in.
fn original_path(builder: &PlanBuilder, real: &Utf8Path) -> Utf8PathBuf {
    switch_files::mirror(&builder.state().backups().join("originals"), real)
}

/// Gives `account` our statusline, hook and skill.
///
/// It does nothing before setup has run, after `setup --no-settings`, or where the settings are
/// read-only. The launcher then supplies all three at each start.
pub fn install(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let Some(manifest) = InstallManifest::of(builder)? else { return Ok(()) };
    let dir = account.config_dir.path(builder.state().home());
    if manifest.no_settings {
        warn_of_python_entries(builder, &dir);
        return Ok(());
    }
    if builder.entry(&builder.resolve(&dir)?)? != Entry::Dir {
        builder
            .warn(format!("{dir}, the dir of `{}`, is missing, so it is left out", account.name));
        return Ok(());
    }
    let real = builder.resolve(&dir.join(layout::SETTINGS))?;
    if !switch_files::is_writable(&real) {
        builder.note(format!(
            "{real} is read-only, so `claude` supplies the statusline, hook and skill at each start"
        ));
        warn_of_python_entries(builder, &dir);
        return Ok(());
    }
    // A hard link, which is how Windows may share the file, is one more name for it.
    let same = manifest.settings.iter().find(|known| builder.lead_to_one(known, &real));
    let real = same.map_or(Ok(real.clone()), |known| builder.resolve(known))?;

    let bytes = builder.read(&real)?;
    let mut document = parse(&real, bytes.as_deref().unwrap_or_default())?;
    let untouched = document.to_bytes();
    document.remove_python_entries(manifest.python.as_ref().and_then(|it| it.statusline(&real)));
    let original = if document.to_bytes() == untouched { bytes } else { Some(document.to_bytes()) };
    let fresh = !document.has_statusline() && !document.has_hook();
    document.add_entries(builder.state()).map_err(|cause| unusable(&real, cause))?;

    // A billed account's settings may hold its key, of which no copy is made.
    if let Some(original) = original.filter(|_| fresh && !account.billed) {
        builder.write_own(&original_path(builder, &real), original)?;
    }
    note_creation(builder, &real)?;
    builder.write(&real, document.to_bytes())?;
    InstallManifest::update(builder, |manifest| manifest.settings.insert(real))?;
    skill::install(builder, &dir)
}

/// Whether the settings in the config dir `dir` will have a hook or statusline of the Python skill's.
pub fn has_python_entries(builder: &PlanBuilder, dir: &Utf8Path) -> bool {
    let bytes = builder.read(&dir.join(layout::SETTINGS)).ok().flatten();
    bytes.and_then(|it| Document::parse(&it).ok()).is_some_and(|it| it.has_python_entries())
}

/// In settings that we leave alone, the Python skill's entries stay.
fn warn_of_python_entries(builder: &mut PlanBuilder, dir: &Utf8Path) {
    let Ok(real) = builder.resolve(&dir.join(layout::SETTINGS)) else { return };
    if has_python_entries(builder, dir) {
        let old = builder.state().backups().join("python").join("accounts.json");
        builder.warn(format!(
            "{real} still has the Python skill's entries, which do nothing now; take them out. \
             Your own statusline, if you had one, is under `settings` in {old}"
        ));
    }
}

/// Takes our entries out of a settings file. One that was not edited since gets its old bytes back.
pub fn uninstall_settings(builder: &mut PlanBuilder, path: &Utf8Path) -> Result<(), PlanError> {
    let real = builder.resolve(path)?;
    let kept_at = original_path(builder, &real);
    let bytes = builder.read(&real)?.unwrap_or_default();
    // A file that is broken but never had our entries is no concern of ours.
    if String::from_utf8_lossy(&bytes).contains("libexec") {
        let mut document = parse(&real, &bytes)?;
        if document.has_statusline() || document.has_hook() {
            if !switch_files::is_writable(&real) {
                builder.warn(format!(
                    "{real} is read-only; take switchctl's entries out at its source"
                ));
                return Ok(());
            }
            let kept = builder.read(&kept_at)?;
            let original = kept.as_deref().and_then(|bytes| Document::parse(bytes).ok());
            let unedited =
                original.as_ref().is_some_and(|it| document.is_just(it, builder.state()));
            document.remove_entries(original.as_ref());
            match kept.filter(|_| unedited) {
                Some(bytes) => builder.write(&real, bytes)?,
                None if document.get("") == serde_json::json!({})
                    && is_creation(builder, &real)? =>
                {
                    builder.remove(&real)?;
                }
                None => builder.write(&real, document.to_bytes())?,
            }
        }
    }
    builder.remove_own(&kept_at)?;
    undo_creation(builder, &real)?;
    InstallManifest::update(builder, |manifest| manifest.settings.remove(&real))
}

/// Which of our entries the settings file at `path` lacks.
pub fn lacking(path: &Utf8Path) -> Result<Vec<&'static str>, PlanError> {
    let document = parse(path, &switch_files::read_optional(path)?.unwrap_or_default())?;
    let entries = [("statusline", document.has_statusline()), ("hook", document.has_every_hook())];
    Ok(entries.into_iter().filter(|&(_, present)| !present).map(|(name, _)| name).collect())
}
