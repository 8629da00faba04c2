//! Registering config dirs as they stand.

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_registry::Error;
use switch_types::{AccountName, ConfigDir};

use crate::plan::{Draft, PlanError};

/// A path as somebody typed it, made absolute: with `~`, relative, or with a trailing slash.
pub(crate) fn tidy(typed: &Utf8Path, home: &Utf8Path, cwd: &Utf8Path) -> Utf8PathBuf {
    let full = typed.strip_prefix("~").map_or_else(|_| cwd.join(typed), |rest| home.join(rest));
    full.components().fold(Utf8PathBuf::new(), |path, part| match part {
        // After a link, `..` is the parent of its target.
        camino::Utf8Component::ParentDir => {
            let real = path.is_symlink().then(|| switch_files::resolve(&path).ok()).flatten();
            let path = real.unwrap_or(path);
            path.parent().unwrap_or(&path).to_owned()
        }
        part => path.join(part),
    })
}

/// Registers `dir` as `name`, unless it is that already.
pub(crate) fn register(
    draft: &mut Draft,
    name: &AccountName,
    dir: &ConfigDir,
) -> Result<(), PlanError> {
    let home = draft.state().home().to_owned();
    let path = dir.path(&home);
    if !path.is_absolute() {
        let mend = "give CLAUDE_CONFIG_DIR a full path";
        return Err(PlanError::unusable(&path, "it is a different dir in each folder", mend));
    }
    match draft.registry().at(dir, &home) {
        Some(known) if known.name == *name => return Ok(()),
        Some(known) => return Err(Error::DirTaken { name: known.name.clone() }.into()),
        None => {}
    }
    let mend = format!("choose another dir with `--account {name}=DIR`");
    if let Some(file) = path.ancestors().skip(1).find(|above| above.is_file()) {
        return Err(PlanError::unusable(&path, format!("{file} is a file, not a dir"), mend));
    }
    let real = draft.resolve(&path)?;
    let holds_it = |dir: &Utf8Path| draft.resolve(dir).is_ok_and(|dir| real.starts_with(dir));
    let holder = draft.registry().accounts().iter().find(|it| holds_it(&it.config_dir.path(&home)));
    let problem = match holder {
        Some(account) => Some(format!("it is inside the account `{}`", account.name)),
        None if holds_it(draft.state().root()) => Some("it is inside switchctl's own dir".into()),
        None if draft.entry(&real)? == Entry::File => Some("it is a file, not a dir".into()),
        None => (!switch_files::is_writable(&real)).then(|| "it is read-only".into()),
    };
    if let Some(problem) = problem {
        return Err(PlanError::unusable(&path, problem, mend));
    }
    draft.registry_mut().add(name.clone(), dir.clone())?;
    draft.create_dir(&real)
}
