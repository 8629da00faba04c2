//! Registering config dirs as they stand.

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::Error;
use switch_select::inherited;
use switch_types::{AccountName, ConfigDir, Env, vars};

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
    builder: &mut PlanBuilder,
    name: &AccountName,
    dir: &ConfigDir,
) -> Result<(), PlanError> {
    let home = builder.state().home().to_owned();
    let path = dir.path(&home);
    if !path.is_absolute() {
        let hint = "give CLAUDE_CONFIG_DIR a full path";
        return Err(PlanError::unusable(&path, "it is a different dir in each folder", hint));
    }
    match builder.registry().at(dir, &home) {
        Some(known) if known.name == *name => return Ok(()),
        Some(known) => return Err(Error::DirTaken { name: known.name.clone() }.into()),
        None => {}
    }
    let hint = format!("choose another dir with `--account {name}=DIR`");
    if let Some(file) = path.ancestors().skip(1).find(|above| above.is_file()) {
        return Err(PlanError::unusable(&path, format!("{file} is a file, not a dir"), hint));
    }
    let real = builder.resolve(&path)?;
    let holds_it = |dir: &Utf8Path| builder.resolve(dir).is_ok_and(|dir| real.starts_with(dir));
    let holder =
        builder.registry().accounts().iter().find(|it| holds_it(&it.config_dir.path(&home)));
    let problem = match holder {
        Some(account) => Some(format!("it is inside the account `{}`", account.name)),
        None if holds_it(builder.state().root()) => Some("it is inside switchctl's own dir".into()),
        None if builder.entry(&real)? == Entry::File => Some("it is a file, not a dir".into()),
        None => (!switch_files::is_writable(&real)).then(|| "it is read-only".into()),
    };
    if let Some(problem) = problem {
        return Err(PlanError::unusable(&path, problem, hint));
    }
    builder.registry_mut().add(name.clone(), dir.clone())?;
    builder.create_dir(&real)
}

/// The config dir that a `claude` started in `env` would use without us.
pub(crate) fn dir_in_use(builder: &PlanBuilder, env: &Env) -> Result<ConfigDir, PlanError> {
    let env = inherited::without_stale_session(env, builder.registry(), builder.state().home());
    match env.get(vars::CLAUDE_CONFIG_DIR).filter(|dir| dir.to_str().is_none()) {
        Some(dir) => {
            let path = dir.to_string_lossy();
            Err(PlanError::unusable(
                path.as_ref().into(),
                "its name is not UTF-8",
                "rename the dir",
            ))
        }
        None => Ok(inherited::config_dir(&env)),
    }
}
