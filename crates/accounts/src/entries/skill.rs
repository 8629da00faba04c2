//! The `switch` skill in a config dir.

use camino::Utf8Path;
use switch_claude::entries::{SKILL, SKILL_PATH, is_our_skill};
use switch_linker::Entry;

use crate::migrate::python::SCRIPT;
use crate::plan::{Draft, PlanError};
use crate::setup::record::{note_creation, undo_creation};

fn text(draft: &Draft, path: &Utf8Path) -> Result<Option<String>, PlanError> {
    Ok(draft.read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

pub(super) fn install(draft: &mut Draft, config_dir: &Utf8Path) -> Result<(), PlanError> {
    let file = config_dir.join(SKILL_PATH);
    let dir = file.parent().unwrap_or(config_dir);
    let found = text(draft, &file)?;
    let ours = found.as_deref().is_some_and(is_our_skill);
    if found.as_deref().is_some_and(|text| !ours && !text.contains(SCRIPT)) {
        let mend = "rename that skill, or run `switchctl setup --no-settings`";
        return Err(PlanError::unusable(dir, "it is someone else's skill named `switch`", mend));
    }
    // The Python skill may be a link into its clone, and a link may have outlived that clone.
    let links = [dir, &file].into_iter().filter(|it| !ours && it.is_symlink());
    let place = links.clone().next().and_then(Utf8Path::parent).unwrap_or(&file);
    if found.as_deref() != Some(SKILL) && !switch_files::is_writable(&draft.resolve(place)?) {
        draft.note(format!("{place} is read-only, so `claude` supplies the skill at each start"));
        return Ok(());
    }
    for link in links {
        draft.unlink(link)?;
    }
    note_creation(draft, &file)?;
    if ours || draft.entry(&file)? == Entry::Missing {
        draft.write_own(&file, SKILL)
    } else {
        draft.write(&file, SKILL)
    }
}

/// Takes our skill out of a config dir. Anyone else's stays.
pub(crate) fn uninstall_skill(draft: &mut Draft, config_dir: &Utf8Path) -> Result<(), PlanError> {
    let file = config_dir.join(SKILL_PATH);
    let real = draft.resolve(&file)?;
    if text(draft, &file)?.as_deref().is_some_and(is_our_skill) {
        if !switch_files::is_writable(&real) {
            draft.warn(format!("{real} is read-only, so it stays"));
            return Ok(());
        }
        draft.remove_own(&real)?;
    }
    undo_creation(draft, &real)
}
