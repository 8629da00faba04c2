//! Which profiles a user has.

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::{Env, vars};

use crate::{Shell, powershell};

/// A file that a shell reads at start-up. It need not exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The shell that reads it.
    pub shell: Shell,
    /// The file, or for cmd the dir that takes the shims.
    pub path: Utf8PathBuf,
}

impl Profile {
    /// The profile of `shell` at `path`.
    pub fn new(shell: Shell, path: Utf8PathBuf) -> Self {
        Self { shell, path }
    }
}

/// The profiles that exist, that of the login shell, and that of each PowerShell on PATH.
///
/// For bash it is always `.bashrc`: a new `.bash_profile` would hide the user's `.profile`.
pub fn find_profiles(env: &Env) -> Vec<Profile> {
    let Some(home) = env.home() else { return Vec::new() };
    let dir = |name| env.text(name).map(Utf8PathBuf::from).filter(|dir| dir.is_absolute());
    let config = dir(vars::XDG_CONFIG_HOME).unwrap_or_else(|| home.join(".config"));
    let login = env.text(vars::SHELL).and_then(|shell| shell.parse::<Shell>().ok());
    let on_path = |name| which::which_in(name, env.get(vars::PATH), home).ok();

    let mut found = vec![
        Profile::new(Shell::Bash, home.join(".bashrc")),
        Profile::new(Shell::Zsh, dir(vars::ZDOTDIR).as_deref().unwrap_or(home).join(".zshrc")),
        Profile::new(Shell::Fish, config.join("fish").join("config.fish")),
    ];
    found.retain(|profile| profile.path.is_file() || login == Some(profile.shell));

    if cfg!(windows) {
        // Only PowerShell knows where OneDrive or a policy has moved Documents.
        let answers =
            powershell::PROGRAMS.iter().filter_map(|it| powershell::ask(it, "$PROFILE", env));
        let paths = answers.map(Utf8PathBuf::from).filter(|path| path.is_absolute());
        found.extend(paths.map(|path| Profile::new(Shell::PowerShell, path)));
    } else {
        // Here the place is fixed, and merely starting pwsh writes to the home, as no dry run may.
        let path = config.join("powershell/Microsoft.PowerShell_profile.ps1");
        if path.is_file() || login == Some(Shell::PowerShell) || on_path("pwsh").is_some() {
            found.push(Profile::new(Shell::PowerShell, path));
        }
    }
    found
}

/// The file that a login bash reads, if it does not go on to `.bashrc`.
///
/// Terminals on macOS start login shells, so there a block in `.bashrc` alone never runs.
pub fn login_file_without_bashrc(home: &Utf8Path) -> Option<Utf8PathBuf> {
    let names = [".bash_profile", ".bash_login", ".profile"];
    let path = names.map(|name| home.join(name)).into_iter().find(|path| path.exists());
    let path = path.unwrap_or_else(|| home.join(names[0]));
    let text = crate::encoding::text(&fs_err::read(&path).unwrap_or_default());
    let sources = |line: &str| line.contains(".bashrc") && !line.trim_start().starts_with('#');
    (!text.lines().any(sources)).then_some(path)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn zdotdir_and_xdg_are_honoured_and_no_bash_profile_is_made() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Utf8Path::from_path(scratch.path()).unwrap();
        for file in ["z/.zshrc", ".zshrc", "x/fish/config.fish", ".profile"] {
            fs_err::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            fs_err::write(home.join(file), "# . ~/.bashrc\n").unwrap();
        }
        let env = Env::default()
            .with(vars::HOME, home)
            .with(vars::SHELL, "/bin/bash")
            .with(vars::ZDOTDIR, home.join("z"))
            .with(vars::XDG_CONFIG_HOME, home.join("x"));
        let found: Vec<_> = find_profiles(&env).into_iter().map(|profile| profile.path).collect();
        assert_eq!(found, [".bashrc", "z/.zshrc", "x/fish/config.fish"].map(|it| home.join(it)));

        assert_eq!(login_file_without_bashrc(home), Some(home.join(".profile")));
        fs_err::write(home.join(".bash_profile"), ". ~/.bashrc\n").unwrap();
        assert_eq!(login_file_without_bashrc(home), None);
    }
}
