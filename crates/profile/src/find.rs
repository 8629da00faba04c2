//! Which profiles a user has.

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::{Env, vars};

use crate::{Shell, ask, powershell};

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

/// The profiles that exist, that of the login shell, and that of each PowerShell on PATH that may
/// load one.
///
/// For bash it is always `.bashrc`. This starts zsh, and on Windows PowerShell, to ask them.
pub fn find_profiles(env: &Env) -> Vec<Profile> {
    let Some(home) = env.home() else { return Vec::new() };
    let dir = |name| env.text(name).map(Utf8PathBuf::from).filter(|dir| dir.is_absolute());
    let config = dir(vars::XDG_CONFIG_HOME).unwrap_or_else(|| home.join(".config"));
    let login = env.text(vars::SHELL).and_then(|shell| shell.parse::<Shell>().ok());
    let on_path = |name| which::which_in(name, env.get(vars::PATH), home).ok();

    let mut found = vec![Profile::new(Shell::Bash, home.join(".bashrc"))];
    found.extend(zsh_profiles(env));
    found.push(Profile::new(Shell::Fish, config.join("fish").join("config.fish")));
    found.retain(|profile| profile.path.is_file() || login == Some(profile.shell));

    // Only PowerShell knows where OneDrive or a policy has moved Documents.
    for program in powershell::PROGRAMS {
        let path = powershell::evaluate(program, "$PROFILE", env).map(Utf8PathBuf::from);
        // One that may load no profile would complain of a new one in every window.
        let is_wanted = |path: &Utf8PathBuf| {
            path.is_absolute()
                && (path.is_file() || powershell::blocking_policy(program, env).is_none())
        };
        found.extend(path.filter(is_wanted).map(|path| Profile::new(Shell::PowerShell, path)));
    }
    if !cfg!(windows) {
        // Here the place is fixed, so pwsh need not be started.
        let path = config.join("powershell/Microsoft.PowerShell_profile.ps1");
        if path.is_file() || login == Some(Shell::PowerShell) || on_path("pwsh").is_some() {
            found.push(Profile::new(Shell::PowerShell, path));
        }
    }
    found.dedup();
    found
}

/// The `.zshrc` that zsh reads, whether or not it exists.
///
/// `ZDOTDIR` is often set without being exported, so zsh is asked for it. There are two answers when
/// only login shells set it.
pub fn zsh_profiles(env: &Env) -> Vec<Profile> {
    let Some(home) = env.home() else { return Vec::new() };
    let exported = env.text(vars::ZDOTDIR).map(Utf8Path::new).filter(|dir| dir.is_absolute());
    let profile = |dir: &Utf8Path| Profile::new(Shell::Zsh, dir.join(".zshrc"));
    let assumed = profile(exported.unwrap_or(home));
    let asked = [ask::Mode::Script, ask::Mode::LoginScript].map(|mode| {
        let answer = ask::ask(assumed.shell, &assumed.path, mode, env, ask::DEADLINE).ok();
        answer.and_then(|it| it.zdotdir).map_or(assumed.clone(), |dir| profile(&home.join(dir)))
    });
    let mut found = Vec::from(asked);
    found.dedup();
    found
}

/// What a login bash looks for. It reads only the first that exists.
const BASH_LOGIN_FILES: [&str; 3] = [".bash_profile", ".bash_login", ".profile"];

/// The further files that have to set PATH for login shells, for a user with these `profiles`.
///
/// Login files often change PATH after the profile has run, and a login shell that is not interactive
/// skips the profile or leaves it early. Creating one that is missing hides no other file. A profile
/// under a name of the user's own choosing has none.
pub fn login_files(home: &Utf8Path, profiles: &[Profile]) -> Vec<Profile> {
    let mut found = Vec::new();
    let mut add = |shell, path| found.push(Profile::new(shell, path));
    let for_sh = home.join(".profile");
    for Profile { shell, path } in profiles {
        match shell {
            Shell::Bash if *path == home.join(".bashrc") => {
                let candidates = BASH_LOGIN_FILES.map(|name| home.join(name));
                if let Some(read) = candidates.into_iter().find(|path| path.exists()) {
                    add(Shell::Bash, read);
                }
                // Git Bash writes a `.bash_profile` that loads `.bashrc`, but only if it finds no login file.
                if !cfg!(windows) {
                    add(Shell::Bash, for_sh.clone());
                }
            }
            Shell::Zsh if path.ends_with(".zshrc") => {
                add(Shell::Zsh, path.with_file_name(".zlogin"))
            }
            Shell::Fish if path.ends_with("fish/config.fish") => {
                // fish reads `conf.d` in the order of the names, and `config.fish` after it.
                add(Shell::Fish, path.with_file_name("conf.d").join("zz-switchctl.fish"));
            }
            _ => continue,
        }
        // Desktop sessions read it, whatever the user's shell is.
        if for_sh.exists() {
            add(Shell::Bash, for_sh.clone());
        }
    }
    found.sort_by(|one, other| one.path.cmp(&other.path));
    found.dedup();
    found
}

/// The file that a login bash would stop reading if `new` were created.
pub fn hidden_by(home: &Utf8Path, new: &Utf8Path) -> Option<Utf8PathBuf> {
    let files = BASH_LOGIN_FILES.map(|name| home.join(name));
    let read_now = files.iter().position(|path| path.exists())?;
    files[..read_now].iter().any(|path| path == new).then(|| files[read_now].clone())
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
    }
}
