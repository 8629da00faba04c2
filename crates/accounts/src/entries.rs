//! What each account is given: our statusline, hook and skill, and a `claude-NAME` command.
//!
//! These functions add steps to a [`Draft`]. They also note what they wrote in its registry, which
//! has to be saved ahead of those steps: after a crash, a file that we created looks like the user's.

mod commands;
mod document;
mod settings;
mod skill;

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_registry::Account;

pub(crate) use commands::set_commands;
pub(crate) use commands::sync_commands;
use document::Document;
pub(crate) use settings::is_pythons;
pub(crate) use skill::uninstall_skill;

use crate::plan::{Draft, PlanError};
use crate::setup::record::{Record, is_creation, note_creation, undo_creation};

fn parse(path: &Utf8Path, bytes: &[u8]) -> Result<Document, PlanError> {
    Document::parse(bytes).map_err(|cause| unusable(path, cause))
}

fn unusable(path: &Utf8Path, cause: String) -> PlanError {
    PlanError::unusable(path, cause, "mend the file, then run the command again")
}

/// Where the settings file `real` is kept as it was before our entries went in.
fn original_path(draft: &Draft, real: &Utf8Path) -> Utf8PathBuf {
    switch_files::mirror(&draft.state().backups().join("originals"), real)
}

/// Gives `account` our statusline, hook and skill.
///
/// It does nothing before setup has run, after `setup --no-settings`, or where the settings are
/// read-only. The launcher then supplies all three at each start.
pub(crate) fn install(draft: &mut Draft, account: &Account) -> Result<(), PlanError> {
    let Some(record) = Record::of(draft)? else { return Ok(()) };
    let dir = account.config_dir.path(draft.state().home());
    if record.no_settings {
        warn_of_python_entries(draft, &dir);
        return Ok(());
    }
    if draft.entry(&draft.resolve(&dir)?)? != Entry::Dir {
        draft.warn(format!("{dir}, the dir of `{}`, is missing, so it is left out", account.name));
        return Ok(());
    }
    let real = draft.resolve(&dir.join("settings.json"))?;
    if !switch_files::is_writable(&real) {
        draft.note(format!(
            "{real} is read-only, so `claude` supplies the statusline, hook and skill at each start"
        ));
        warn_of_python_entries(draft, &dir);
        return Ok(());
    }
    // A hard link, which is how Windows may share the file, is one more name for it.
    let same = record.settings.iter().find(|known| crate::share::lead_to_one(draft, known, &real));
    let real = same.map_or(Ok(real.clone()), |known| draft.resolve(known))?;

    let bytes = draft.read(&real)?;
    let mut document = parse(&real, bytes.as_deref().unwrap_or_default())?;
    let untouched = document.to_bytes();
    document.remove_python_entries(record.python.as_ref().and_then(|it| it.statusline(&real)));
    let original = if document.to_bytes() == untouched { bytes } else { Some(document.to_bytes()) };
    let fresh = !document.has_statusline() && !document.has_hook();
    document.add_entries(draft.state()).map_err(|cause| unusable(&real, cause))?;

    if let Some(original) = original.filter(|_| fresh) {
        draft.write_own(&original_path(draft, &real), original)?;
    }
    note_creation(draft, &real)?;
    draft.write(&real, document.to_bytes())?;
    Record::update(draft, |record| record.settings.insert(real))?;
    skill::install(draft, &dir)
}

/// In settings that we leave alone, the Python skill's entries stay and run only our stub.
fn warn_of_python_entries(draft: &mut Draft, dir: &Utf8Path) {
    let Ok(real) = draft.resolve(&dir.join("settings.json")) else { return };
    let document = draft.read(&real).ok().flatten().and_then(|it| Document::parse(&it).ok());
    if document.is_some_and(|it| it.has_python_entries()) {
        let old = draft.state().backups().join("python").join("accounts.json");
        draft.warn(format!(
            "{real} still has the Python skill's entries, which do nothing now; take them out. \
             Your own statusline, if you had one, is under `settings` in {old}"
        ));
    }
}

/// Takes our entries out of a settings file. One that was not edited since gets its old bytes back.
pub(crate) fn uninstall_settings(draft: &mut Draft, path: &Utf8Path) -> Result<(), PlanError> {
    let real = draft.resolve(path)?;
    let kept_at = original_path(draft, &real);
    let bytes = draft.read(&real)?.unwrap_or_default();
    // A file that is broken but never had our entries is no concern of ours.
    if String::from_utf8_lossy(&bytes).contains("libexec") {
        let mut document = parse(&real, &bytes)?;
        if document.has_statusline() || document.has_hook() {
            if !switch_files::is_writable(&real) {
                draft.warn(format!(
                    "{real} is read-only; take switchctl's entries out at its source"
                ));
                return Ok(());
            }
            let kept = draft.read(&kept_at)?;
            let original = kept.as_deref().and_then(|bytes| Document::parse(bytes).ok());
            let unedited = original.as_ref().is_some_and(|it| document.is_just(it, draft.state()));
            document.remove_entries(original.as_ref());
            match kept.filter(|_| unedited) {
                Some(bytes) => draft.write(&real, bytes)?,
                None if document.get("") == serde_json::json!({}) && is_creation(draft, &real)? => {
                    draft.remove(&real)?;
                }
                None => draft.write(&real, document.to_bytes())?,
            }
        }
    }
    draft.remove_own(&kept_at)?;
    undo_creation(draft, &real)?;
    Record::update(draft, |record| record.settings.remove(&real))
}

/// Which of our entries the settings file at `path` lacks.
pub(crate) fn lacking(path: &Utf8Path) -> Result<Vec<&'static str>, PlanError> {
    let document = parse(path, &switch_files::read_optional(path)?.unwrap_or_default())?;
    let entries = [("statusline", document.has_statusline()), ("hook", document.has_hook())];
    Ok(entries.into_iter().filter(|&(_, present)| !present).map(|(name, _)| name).collect())
}
