//! The `claude` and `claude-NAME` commands: links on Unix, and `.cmd` shims for Windows.

use camino::Utf8Path;
use switch_linker::Entry;
use switch_profile::Shell;
use switch_types::AccountName;

use crate::migrate::python::SCRIPT;
use crate::plan::{Draft, PlanError};
use crate::setup::layout;
use crate::setup::record::{Record, note_creation, undo_creation};

/// A command's name, and the account that it names.
type Command = (String, Option<AccountName>);

/// Makes the `claude` and `claude-NAME` commands match the draft's registry, once setup has run.
pub(crate) fn sync_commands(draft: &mut Draft) -> Result<(), PlanError> {
    if Record::of(draft)?.is_none() {
        return Ok(());
    }
    let names = draft.registry().accounts().iter().map(|account| &account.name);
    let named = names.map(|name| (format!("claude-{name}"), Some(name.clone())));
    let wanted: Vec<_> = [("claude".to_owned(), None)].into_iter().chain(named).collect();
    set_commands(draft, &wanted)
}

/// Adds the `wanted` commands, and removes all others of ours.
pub(crate) fn set_commands(draft: &mut Draft, wanted: &[Command]) -> Result<(), PlanError> {
    let bin = draft.state().bin();
    if cfg!(windows) { set_shims(draft, &bin, wanted) } else { set_links(draft, &bin, wanted) }?;
    for profile in Record::of(draft)?.unwrap_or_default().profiles() {
        if profile.shell == Shell::Cmd {
            set_shims(draft, &profile.path, wanted)?;
        }
    }
    Ok(())
}

fn set_links(draft: &mut Draft, bin: &Utf8Path, wanted: &[Command]) -> Result<(), PlanError> {
    let launch = draft.resolve(&draft.state().binary("launch"))?;
    for (name, _) in wanted {
        draft.link(&bin.join(name), &launch)?;
    }
    for path in draft.children(bin)? {
        let is_wanted = wanted.iter().any(|(name, _)| path.file_name() == Some(name));
        if !is_wanted && draft.resolve(&path).is_ok_and(|target| target == launch) {
            draft.unlink(&path)?;
        }
    }
    Ok(())
}

fn set_shims(draft: &mut Draft, dir: &Utf8Path, wanted: &[Command]) -> Result<(), PlanError> {
    let is_shim = |draft: &Draft, path: &Utf8Path| {
        let content = draft.read(path).ok().flatten().unwrap_or_default();
        switch_profile::internal::is_shim(&content)
            || switch_profile::internal::text(&content).contains(SCRIPT)
    };
    for (name, account) in wanted {
        let path = dir.join(format!("{name}.cmd"));
        if draft.entry(&path)? != Entry::Missing && !is_shim(draft, &path) {
            let mend = "name another dir with `switchctl setup --profile cmd=DIR`";
            return Err(PlanError::unusable(&path, "it is another program's command", mend));
        }
        note_creation(draft, &path)?;
        draft.write_own(&path, layout(draft.state()).shim(dir, account.as_ref()))?;
    }
    for path in draft.children(dir)? {
        let stem = path.file_name().and_then(|name| name.strip_suffix(".cmd"));
        let stale = stem.is_some_and(|it| {
            it.starts_with("claude") && wanted.iter().all(|(name, _)| name != it)
        });
        if stale && is_shim(draft, &path) {
            draft.remove_own(&path)?;
        }
    }
    if wanted.is_empty() { undo_creation(draft, &draft.resolve(dir)?) } else { Ok(()) }
}
