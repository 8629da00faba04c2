//! The `switch` skill in a config dir, and the mod beside it.

use camino::Utf8Path;
use switch_claude::entries::{SKILL, SKILL_DIR, SKILL_PATH, is_our_skill};
use switch_claude::module;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};

use crate::manifest::{note_creation, undo_creation};
use crate::python::SCRIPT;

fn text(builder: &PlanBuilder, path: &Utf8Path) -> Result<Option<String>, PlanError> {
    Ok(builder.read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

pub(super) fn install(builder: &mut PlanBuilder, config_dir: &Utf8Path) -> Result<(), PlanError> {
    let file = config_dir.join(SKILL_PATH);
    let dir = file.parent().unwrap_or(config_dir);
    let found = text(builder, &file)?;
    let ours = found.as_deref().is_some_and(is_our_skill);
    if found.as_deref().is_some_and(|text| !ours && !text.contains(SCRIPT)) {
        let hint = "rename that skill, or run `switchctl setup --no-settings`";
        return Err(PlanError::unusable(dir, "it is someone else's skill named `switch`", hint));
    }
    // The Python skill may be a link into its clone, and a link may have outlived that clone.
    let links = [dir, &file].into_iter().filter(|it| !ours && it.is_symlink());
    let place = links.clone().next().and_then(Utf8Path::parent).unwrap_or(&file);
    if found.as_deref() != Some(SKILL) && !switch_files::is_writable(&builder.resolve(place)?) {
        builder.note(format!("{place} is read-only, so `claude` supplies the skill at each start"));
        return Ok(());
    }
    for link in links {
        builder.unlink(link)?;
    }
    note_creation(builder, &file)?;
    if ours || builder.entry(&file)? == Entry::Missing {
        builder.write_own(&file, SKILL)?;
    } else {
        builder.write(&file, SKILL)?;
    }
    for (path, text) in module::FILES {
        let path = dir.join(path);
        // The launcher supplies a mod that is missing or out of date.
        if !switch_files::is_writable(&builder.resolve(&path)?) {
            break;
        }
        note_creation(builder, &path)?;
        builder.write_own(&path, *text)?;
    }
    Ok(())
}

/// Takes our skill out of a config dir. Anyone else's stays.
pub fn uninstall_skill(builder: &mut PlanBuilder, config_dir: &Utf8Path) -> Result<(), PlanError> {
    let file = config_dir.join(SKILL_PATH);
    let real = builder.resolve(&file)?;
    if text(builder, &file)?.as_deref().is_some_and(is_our_skill) {
        if !switch_files::is_writable(&real) {
            builder.warn(format!("{real} is read-only, so it stays"));
            return Ok(());
        }
        for (path, _) in module::FILES.iter().rev() {
            let path = builder.resolve(&config_dir.join(SKILL_DIR).join(path))?;
            if builder.entry(&path)? == Entry::File {
                builder.remove_own(&path)?;
            }
            undo_creation(builder, &path)?;
        }
        builder.remove_own(&real)?;
    }
    undo_creation(builder, &real)
}
