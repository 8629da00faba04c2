//! The `switch` skill in a config dir, and the mod beside it.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::claude_mod;
use switch_claude::entries::{SKILL, SKILL_DIR, SKILL_PATH, is_our_skill};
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
    for (path, text) in claude_mod::FILES {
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

/// Our files in the skill's folder of a config dir, in the order to remove them in.
pub fn skill_files(
    builder: &PlanBuilder,
    config_dir: &Utf8Path,
) -> Result<Vec<Utf8PathBuf>, PlanError> {
    let skill = config_dir.join(SKILL_PATH);
    let has_our_skill = text(builder, &skill)?.as_deref().is_some_and(is_our_skill);
    let mut ours = Vec::new();
    for (path, written) in claude_mod::FILES.iter().rev() {
        let path = config_dir.join(SKILL_DIR).join(path);
        // Without the skill, only its content shows that a file is ours.
        if text(builder, &path)?.is_some_and(|found| has_our_skill || found == *written) {
            ours.push(path);
        }
    }
    ours.extend(has_our_skill.then_some(skill));
    Ok(ours)
}

/// Takes our skill and mod out of a config dir. Anyone else's stay.
pub fn uninstall_skill(builder: &mut PlanBuilder, config_dir: &Utf8Path) -> Result<(), PlanError> {
    for file in skill_files(builder, config_dir)? {
        let real = builder.resolve(&file)?;
        if switch_files::is_writable(&real) {
            builder.remove_own(&real)?;
        } else {
            builder.warn(format!("{real} is read-only, so it stays"));
        }
    }
    let mod_files = claude_mod::FILES.iter().map(|(path, _)| config_dir.join(SKILL_DIR).join(path));
    for file in mod_files.chain([config_dir.join(SKILL_PATH)]) {
        undo_creation(builder, &builder.resolve(&file)?)?;
    }
    Ok(())
}
