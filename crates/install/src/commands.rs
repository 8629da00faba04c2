//! The `claude` and `claude-NAME` commands: links on Unix, copies of the launcher on Windows, and
//! `.cmd` shims in a dir of the user's choice.

use camino::Utf8Path;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_profile::Shell;
use switch_types::AccountName;

use crate::manifest::{InstallManifest, note_creation, undo_creation};
use crate::profiles::layout;
use crate::programs;
use crate::python::SCRIPT;
use crate::wrapper::Wrapper;

/// A command's name, and the account that it names.
type Command = (String, Option<AccountName>);

/// Makes the `claude` and `claude-NAME` commands match the plan's registry, once setup has run.
pub fn sync_commands(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    if InstallManifest::of(builder)?.is_none() {
        return Ok(());
    }
    let names = builder.registry().accounts().iter().map(|account| &account.name);
    let named = names.map(|name| (format!("claude-{name}"), Some(name.clone())));
    let wanted: Vec<_> = [("claude".to_owned(), None)].into_iter().chain(named).collect();
    set_commands(builder, &wanted)
}

/// Adds the `wanted` commands, and removes all others of ours.
pub fn set_commands(builder: &mut PlanBuilder, wanted: &[Command]) -> Result<(), PlanError> {
    let bin = builder.state().bin();
    if cfg!(windows) {
        set_copies(builder, &bin, wanted)
    } else {
        set_links(builder, &bin, wanted)
    }?;
    for profile in InstallManifest::of(builder)?.unwrap_or_default().profiles() {
        if profile.shell == Shell::Cmd && !(cfg!(windows) && profile.path == bin) {
            set_shims(builder, &profile.path, wanted)?;
        }
    }
    Ok(())
}

fn set_links(
    builder: &mut PlanBuilder,
    bin: &Utf8Path,
    wanted: &[Command],
) -> Result<(), PlanError> {
    let launch = builder.resolve(&builder.state().binary("launch"))?;
    // The launcher skips whatever file `bin/claude` leads to when it looks for Claude Code. That keeps
    // a script which chooses an account from overruling `claude-NAME`.
    let wrapper = Wrapper::recorded(builder)?.filter(|it| it.chooses_account).map(|it| it.path);
    for (name, account) in wanted {
        let target = wrapper.as_ref().filter(|_| account.is_none()).unwrap_or(&launch);
        builder.link(&bin.join(name), target)?;
    }
    let front = layout(builder.state()).front();
    if wanted.is_empty() {
        builder.unlink(&bin.join("claude"))?;
        builder.unlink(&front.join("claude"))?;
        builder.remove_dir_if_empty(&front)?;
    } else {
        builder.link(&front.join("claude"), &launch)?;
    }
    for path in builder.children(bin)? {
        let is_wanted = wanted.iter().any(|(name, _)| path.file_name() == Some(name));
        if !is_wanted && builder.resolve(&path).is_ok_and(|target| target == launch) {
            builder.unlink(&path)?;
        }
    }
    Ok(())
}

/// Git Bash finds no `.cmd`, and cmd would read the arguments a second time.
fn set_copies(
    builder: &mut PlanBuilder,
    bin: &Utf8Path,
    wanted: &[Command],
) -> Result<(), PlanError> {
    let launch = builder.state().binary("launch");
    let paths: Vec<_> = wanted.iter().map(|(name, _)| bin.join(format!("{name}.exe"))).collect();
    if builder.entry(&launch)? != Entry::Missing {
        paths.iter().try_for_each(|path| builder.install(&launch, path))?;
    }
    for path in builder.children(bin)? {
        let name = path.file_name().unwrap_or_default();
        if !name.starts_with("claude") || paths.iter().any(|it| it.file_name() == Some(name)) {
            continue;
        }
        if name.ends_with(".exe") {
            programs::remove(builder, &path)?;
        } else if is_shim(builder, &path) {
            builder.remove_own(&path)?;
        }
    }
    Ok(())
}

fn is_shim(builder: &PlanBuilder, path: &Utf8Path) -> bool {
    let content = builder.read(path).ok().flatten().unwrap_or_default();
    switch_profile::is_shim(&content) || switch_profile::text(&content).contains(SCRIPT)
}

fn set_shims(
    builder: &mut PlanBuilder,
    dir: &Utf8Path,
    wanted: &[Command],
) -> Result<(), PlanError> {
    for (name, account) in wanted {
        let path = dir.join(format!("{name}.cmd"));
        if builder.entry(&path)? != Entry::Missing && !is_shim(builder, &path) {
            let hint = "name another dir with `switchctl setup --profile cmd=DIR`";
            return Err(PlanError::unusable(&path, "it is another program's command", hint));
        }
        note_creation(builder, &path)?;
        builder.write_own(&path, layout(builder.state()).shim(account.as_ref()))?;
    }
    for path in builder.children(dir)? {
        let stem = path.file_name().and_then(|name| name.strip_suffix(".cmd"));
        let stale = stem.is_some_and(|it| {
            it.starts_with("claude") && wanted.iter().all(|(name, _)| name != it)
        });
        if stale && is_shim(builder, &path) {
            builder.remove_own(&path)?;
        }
    }
    if wanted.is_empty() { undo_creation(builder, &builder.resolve(dir)?) } else { Ok(()) }
}
