//! The command that asks each shell, with the shell's own files sent to a scratch dir.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::Utf8Path;
use switch_types::{Env, vars};
use tempfile::TempDir;

use super::mode::Mode;
use crate::Shell;

/// Set in a shell that is being asked, so that a profile which runs switchctl starts no further one.
const ASKING: &str = "CLAUDE_SWITCH_ASKING";

/// fish and PowerShell create files in these dirs at every start.
const OWN_DIRS: [&str; 5] =
    [vars::XDG_CONFIG_HOME, "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "TMPDIR"];

/// The command, and the scratch dir that has to outlive it. `None` if the shell cannot be asked.
pub(super) fn prepare(
    shell: Shell,
    profile: &Utf8Path,
    mode: Mode,
    env: &Env,
) -> io::Result<Option<(Command, Option<TempDir>)>> {
    let (Some(program), Some(home), None) =
        (program(shell, profile, env), env.home(), env.get(ASKING))
    else {
        return Ok(None);
    };
    let mut command = Command::new(program);
    command.env_clear().envs(env.iter()).env(ASKING, "1").current_dir(home);
    if shell == Shell::Bash {
        command
            .args(mode.flags())
            .arg(unix_lines(include_str!("../../templates/ask/question.bash")));
        return Ok(Some((command, None)));
    }
    let scratch = env.get("TMPDIR").map_or_else(TempDir::new, TempDir::new_in)?;
    match shell {
        Shell::Zsh => zsh(&mut command, mode, env, scratch.path())?,
        Shell::Fish => fish(&mut command, home, mode, env, scratch.path())?,
        _ => powershell(&mut command, profile, env, scratch.path())?,
    }
    Ok(Some((command, Some(scratch))))
}

/// The user's login shell if it is `shell`, or else the one on PATH.
fn program(shell: Shell, profile: &Utf8Path, env: &Env) -> Option<PathBuf> {
    let name = match shell {
        Shell::PowerShell if profile.as_str().contains("WindowsPowerShell") => "powershell",
        Shell::PowerShell => "pwsh",
        Shell::Cmd => return None,
        // The `bash` on the PATH of Windows starts WSL, which has another home.
        _ if cfg!(windows) => return None,
        _ => shell.name(),
    };
    let login = env.text(vars::SHELL).filter(|it| Utf8Path::new(it).file_name() == Some(name));
    let find = |name| which::which_in(name, env.get(vars::PATH), env.home()?).ok();
    login.and_then(find).or_else(|| find(name))
}

/// A checkout on Windows may have changed a template's line ends.
fn unix_lines(template: &str) -> String {
    template.replace("\r\n", "\n")
}

/// Points the variables `names` at `scratch`, and returns the code that gives them their values back.
fn redirect(
    command: &mut Command,
    shell: Shell,
    names: &[&str],
    env: &Env,
    scratch: &Path,
) -> io::Result<String> {
    let mut restore = String::new();
    for name in names {
        command.env(name, scratch);
        let line = env.text(name).map_or_else(|| shell.unset(name), |it| shell.export(name, it));
        restore += &(line.map_err(io::Error::other)? + "\n");
    }
    Ok(restore)
}

/// A `.zshenv` of ours runs ahead of the user's, to keep `compinit` from saving its cache.
fn zsh(command: &mut Command, mode: Mode, env: &Env, scratch: &Path) -> io::Result<()> {
    let restore = redirect(command, Shell::Zsh, &[vars::ZDOTDIR], env, scratch)?;
    let theirs = r#""${ZDOTDIR:-$HOME}/.zshenv""#;
    let zshenv = format!("{restore}compdump() {{ : }}\n[[ ! -r {theirs} ]] || source {theirs}\n");
    fs_err::write(scratch.join(".zshenv"), zshenv)?;
    command.args(mode.flags()).arg(unix_lines(include_str!("../../templates/ask/question.zsh")));
    Ok(())
}

/// fish gets a copy of the universal variables, and a `config.fish` that loads the user's files.
fn fish(
    command: &mut Command,
    home: &Utf8Path,
    mode: Mode,
    env: &Env,
    scratch: &Path,
) -> io::Result<()> {
    let restore = redirect(command, Shell::Fish, &OWN_DIRS, env, scratch)?;
    let theirs = home.join(env.text(vars::XDG_CONFIG_HOME).unwrap_or(".config")).join("fish");
    let ours = scratch.join("fish");
    fs_err::create_dir(&ours)?;
    if let Ok(variables) = fs_err::read(theirs.join("fish_variables")) {
        fs_err::write(ours.join("fish_variables"), variables)?;
    }
    let config = format!(
        "{restore}set -g __fish_config_dir {}
        set -p fish_function_path $__fish_config_dir/functions
        for file in $__fish_config_dir/conf.d/*.fish $__fish_config_dir/config.fish
            test -r $file; and source $file
        end\n",
        Shell::Fish.quote(theirs.as_str())
    );
    fs_err::write(ours.join("config.fish"), config)?;
    command.args(mode.flags()).arg(unix_lines(include_str!("../../templates/ask/question.fish")));
    Ok(())
}

/// PowerShell starts with no profile, and then loads the one for all hosts and the one that is named.
fn powershell(
    command: &mut Command,
    profile: &Utf8Path,
    env: &Env,
    scratch: &Path,
) -> io::Result<()> {
    let mut script = redirect(command, Shell::PowerShell, &OWN_DIRS, env, scratch)?;
    for file in [&profile.with_file_name("profile.ps1"), profile] {
        let file = Shell::PowerShell.quote(file.as_str());
        script += &format!("if ([IO.File]::Exists({file})) {{ try {{ . {file} }} catch {{}} }}\n");
    }
    script += include_str!("../../templates/ask/question.ps1");
    command.args(["-NoLogo", "-NoProfile", "-NonInteractive", "-Command", &script]);
    Ok(())
}
