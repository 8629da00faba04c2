//! The generated shell files, and the block that loads them.

use camino::Utf8Path;
use switch_plan::{PlanBuilder, PlanError};
use switch_profile::internal::{Alias, claude_alias, login_file_without_bashrc, text};
use switch_profile::{Layout, Profile, Shell};
use switch_registry::StateDir;
use switch_types::Hint;

use crate::manifest::{is_creation, note_creation, undo_creation};

/// Where the generated files go.
pub fn layout(state: &StateDir) -> Layout {
    Layout::new(state.home().to_owned(), state.root().to_owned())
}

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
    let layout = layout(builder.state());
    for shell in shells() {
        let script = layout.init_script(shell).map_err(unusable(builder.state().root()))?;
        builder.write_own(&layout.init_path(shell), script)?;
    }
    Ok(())
}

/// Undoes [`write_shell_files`].
pub fn remove_shell_files(builder: &mut PlanBuilder) -> Result<(), PlanError> {
    let layout = layout(builder.state());
    shells().try_for_each(|shell| builder.remove_own(&layout.init_path(shell)))
}

/// Puts our block in a profile, or brings it up to date.
pub fn add_block(builder: &mut PlanBuilder, profile: &Profile) -> Result<(), PlanError> {
    let Profile { shell, path, .. } = profile;
    let line = layout(builder.state()).source_line(*shell);
    let old = builder.read(path)?.unwrap_or_default();
    if !switch_files::is_writable(path) {
        if !text(&old).contains(&line) {
            builder.warn(format!("{path} is read-only; add this line at its source:\n  {line}"));
        }
        return Ok(());
    }
    let new = switch_profile::with_block(&old, *shell, &line).map_err(unusable(path))?;
    if new == old {
        return Ok(());
    }
    if let Some(alias) = claude_alias(&old) {
        builder.warn(about_alias(path, &alias, builder.state().home()));
    }
    let home = builder.state().home();
    if cfg!(target_os = "macos")
        && *path == home.join(".bashrc")
        && let Some(login) = login_file_without_bashrc(home)
    {
        builder.warn(format!("bash here starts from {login}; add this line to it:\n  . ~/.bashrc"));
    }
    note_creation(builder, path)?;
    builder.write(path, new)
}

fn about_alias(path: &Utf8Path, alias: &Alias, home: &Utf8Path) -> String {
    let line = switch_files::mask_line(&alias.line);
    let said =
        format!("line {} of {path} defines `claude`, which ours replaces:\n  {line}", alias.number);
    let command = alias.command.as_deref().unwrap_or_default();
    let hint = match plain_words(command, home).filter(|_| line == alias.line) {
        Some(words) => format!(
            "To keep its path and flags, run:\n  switchctl config set launcher.command {}",
            Shell::Bash.quote(&serde_json::json!(words).to_string())
        ),
        None if command.split_whitespace().any(|word| word == "claude") => {
            "To keep it, move it below switchctl's block, where it runs our `claude`.".to_owned()
        }
        None => {
            "To keep what it does, put that in a script which runs the real Claude Code by its \
            path, and name the script in the setting `launcher.command`."
                .to_owned()
        }
    };
    format!("{said}\n{hint}")
}

/// The words of `command` as a shell would pass them, if it is only Claude Code and its options.
fn plain_words(command: &str, home: &Utf8Path) -> Option<Vec<String>> {
    let without_home = |text: &str, home| text.replace("${HOME}", home).replace("$HOME", home);
    if without_home(command, "").contains(['$', '`', ';', '|', '&', '<', '>']) {
        return None;
    }
    let expand = |word: String| match word.strip_prefix("~/") {
        Some(rest) => home.join(rest).into_string(),
        None => without_home(&word, home.as_str()),
    };
    let words = shlex::split(command)?.into_iter().skip_while(|it| it == "command");
    let words: Vec<_> = words.map(expand).collect();
    let program = words.first().filter(|first| !first.contains('='))?;
    (Utf8Path::new(program).file_stem() == Some("claude")).then_some(words)
}

/// Undoes [`add_block`].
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
