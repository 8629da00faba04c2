//! The generated shell files, and the block that loads them.

use camino::Utf8Path;
use switch_plan::{PlanBuilder, PlanError};
use switch_profile::{Layout, Profile, Shell, text};
use switch_registry::StateDir;
use switch_types::Hint;

use crate::manifest::{InstallManifest, is_creation, note_creation, undo_creation};
use crate::wrapper::Wrapper;

/// Where the generated files go.
pub fn layout(state: &StateDir) -> Layout {
    Layout::new(state.home().to_owned(), state.root().to_owned())
}

/// The languages of the login files. bash's stands for every POSIX shell.
const LOGIN_SHELLS: [Shell; 2] = [Shell::Bash, Shell::Fish];

fn shells() -> impl Iterator<Item = Shell> {
    let everywhere = [Shell::Bash, Shell::Zsh, Shell::Fish, Shell::PowerShell];
    everywhere.into_iter().chain(cfg!(windows).then_some(Shell::Cmd))
}

fn unusable(path: &Utf8Path) -> impl FnOnce(switch_profile::Error) -> PlanError {
    move |cause| PlanError::unusable(path, &cause, cause.hint().unwrap_or_default())
}

/// Refuses a file where cmd's shims should go, and a dir where a profile should be.
pub fn check_kind(profile: &Profile) -> Result<(), PlanError> {
    let Profile { shell, path, .. } = profile;
    let (cause, wanted) = match shell {
        Shell::Cmd if path.is_file() => ("it is a file, not a dir", "DIR"),
        _ if *shell != Shell::Cmd && path.is_dir() => ("it is a dir, not a file", "FILE"),
        _ => return Ok(()),
    };
    Err(PlanError::unusable(path, cause, format!("name another with `--profile {shell}={wanted}`")))
}

/// Writes the file that each shell loads.
pub fn write_shell_files(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    let mut layout = layout(builder.state());
    if let Some(wrapper) = Wrapper::recorded(builder)? {
        layout = layout.behind_wrapper(wrapper.path);
    }
    for shell in shells() {
        let script = layout.init_script(shell).map_err(unusable(builder.state().root()))?;
        builder.write_own(&layout.init_path(shell), script)?;
    }
    for shell in LOGIN_SHELLS {
        let script = layout.login_script(shell).map_err(unusable(builder.state().root()))?;
        builder.write_own(&layout.login_path(shell), script)?;
    }
    Ok(())
}

/// Undoes [`write_shell_files`].
pub fn remove_shell_files(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    let layout = layout(builder.state());
    shells().try_for_each(|shell| builder.remove_own(&layout.init_path(shell)))?;
    LOGIN_SHELLS.into_iter().try_for_each(|shell| builder.remove_own(&layout.login_path(shell)))
}

/// Puts our block in a profile, or brings it up to date.
pub fn add_block(builder: &mut PlanBuilder, profile: &Profile) -> Result<(), PlanError> {
    let line = layout(builder.state()).source_line(profile.shell);
    write_block(builder, profile, &line)
}

/// The login files that go with the manifest's profiles, less any that is itself one of them.
pub fn login_files(builder: &PlanBuilder, manifest: &InstallManifest) -> Vec<Profile> {
    let profiles = manifest.profiles();
    let mut files = switch_profile::login_files(builder.state().home(), &profiles);
    files.retain(|file| !profiles.iter().any(|it| builder.lead_to_one(&it.path, &file.path)));
    files
}

/// Puts the block that sets PATH in one of the [`login_files`], or brings it up to date.
pub fn add_login_block(builder: &mut PlanBuilder, file: &Profile) -> Result<(), PlanError> {
    let line = layout(builder.state()).login_line(file.shell);
    write_block(builder, file, &line)?;
    InstallManifest::update(builder, |manifest| manifest.login_files.insert(file.path.clone()))
}

fn write_block(builder: &mut PlanBuilder, file: &Profile, line: &str) -> Result<(), PlanError> {
    let Profile { shell, path, .. } = file;
    if let Some(hidden) = switch_profile::hidden_by(builder.state().home(), path) {
        let cause = format!("bash would stop reading {hidden} if it were created");
        return Err(PlanError::unusable(
            path,
            cause,
            "run `switchctl setup --profile bash=~/.bashrc`",
        ));
    }
    let old = builder.read(path)?.unwrap_or_default();
    if !switch_files::is_writable(path) {
        if !text(&old).contains(line) {
            builder.warn(format!("{path} is read-only; add this line at its source:\n  {line}"));
        }
        return Ok(());
    }
    let new = switch_profile::with_block(&old, *shell, line).map_err(unusable(path))?;
    if new == old {
        return Ok(());
    }
    note_creation(builder, path)?;
    builder.write(path, new)
}

/// Undoes [`add_block`] or [`add_login_block`].
pub fn remove_block(builder: &mut PlanBuilder, path: &Utf8Path) -> Result<(), PlanError> {
    let real = builder.resolve(path)?;
    let old = builder.read(&real)?.unwrap_or_default();
    if text(&old).contains("claude-switch") {
        let new = switch_profile::without_block(&old).map_err(unusable(path))?;
        if !switch_files::is_writable(&real) {
            builder.warn(format!("{path} is read-only; take switchctl's lines out at its source"));
        } else if new.is_empty() && is_creation(builder, &real)? {
            builder.remove(&real)?;
        } else {
            builder.write(&real, new)?;
        }
    }
    undo_creation(builder, &real)
}
