//! The generated files, filled in from the templates.

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::{AccountName, vars};

use crate::{Error, Shell};

/// Where switchctl is installed for one user: `bin/`, `libexec/` and `shell/` under one root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    home: Utf8PathBuf,
    root: Utf8PathBuf,
    wrapper: Option<Utf8PathBuf>,
}

/// Whether a `.cmd` file is one that [`Layout::shim`] made.
pub fn is_shim(content: &[u8]) -> bool {
    crate::encoding::text(content).contains("rem Written by `switchctl setup`")
}

impl Layout {
    /// The installation at `root`, for the user whose home is `home`.
    pub fn new(home: Utf8PathBuf, root: Utf8PathBuf) -> Self {
        Self { home, root, wrapper: None }
    }

    /// Leaves plain `claude` to the user's own script at `path`, for as long as that exists.
    #[must_use]
    pub fn behind_wrapper(self, path: Utf8PathBuf) -> Self {
        Self { wrapper: Some(path), ..self }
    }

    /// The dir for a second link to `claude`, and nothing else. Where the user has `claude-*`
    /// programs on PATH, it goes first in place of `bin/`, which then hides none of them.
    pub fn front(&self) -> Utf8PathBuf {
        self.root.join("front")
    }

    /// Where [`Layout::login_script`] belongs.
    pub fn login_path(&self, shell: Shell) -> Utf8PathBuf {
        self.root.join("shell").join(if shell == Shell::Fish { "login.fish" } else { "login.sh" })
    }

    /// The file that only sets PATH, for [login files](crate::login_files) to load. There is one for
    /// fish, and one for every POSIX shell.
    pub fn login_script(&self, shell: Shell) -> Result<String, Error> {
        match shell {
            Shell::Fish => self.script(shell, include_str!("../templates/login.fish")),
            _ => self.script(Shell::Bash, include_str!("../templates/login.sh")),
        }
    }

    /// As [`Layout::source_line`], for a login file.
    pub fn login_line(&self, shell: Shell) -> String {
        let file = self.portable_word(shell, &self.login_path(shell));
        match shell {
            Shell::Fish => format!("if test -r {file}; source {file}; end"),
            _ => format!("if [ -r {file} ]; then . {file}; fi"),
        }
    }

    /// Where [`Layout::init_script`] belongs.
    pub fn init_path(&self, shell: Shell) -> Utf8PathBuf {
        let extension = if shell == Shell::PowerShell { "ps1" } else { shell.name() };
        self.root.join("shell").join(format!("init.{extension}"))
    }

    /// The file that sets PATH, defines `claude` unless the user has, and loads completions. cmd has
    /// only PATH in it.
    pub fn init_script(&self, shell: Shell) -> Result<String, Error> {
        let template = match shell {
            Shell::Bash => include_str!("../templates/init.bash"),
            Shell::Zsh => include_str!("../templates/init.zsh"),
            Shell::Fish => include_str!("../templates/init.fish"),
            Shell::PowerShell => include_str!("../templates/init.ps1"),
            Shell::Cmd => include_str!("../templates/init.cmd"),
        };
        self.script(shell, template)
    }

    fn script(&self, shell: Shell, template: &str) -> Result<String, Error> {
        if std::env::join_paths([&self.root]).is_err() {
            return Err(Error::Separator(self.root.clone()));
        }
        if shell == Shell::Cmd {
            return Ok(self.for_cmd(template, &[]));
        }
        let word = |path: Utf8PathBuf| self.word(shell, &path);
        let exports =
            self.moved_root().map(|root| shell.export(vars::CLAUDE_SWITCH_HOME, root.as_str()));
        let mut values = vec![
            ("exports", exports.transpose()?.map(|line| line + "\n").unwrap_or_default()),
            ("bin", word(self.root.join("bin"))),
            ("front", word(self.front())),
            ("libexec", word(self.root.join("libexec"))),
            ("launch", word(self.launch())),
            ("wrapper", self.wrapper.clone().map_or_else(|| shell.quote(""), word)),
        ];
        let path_code = match shell {
            Shell::Fish => include_str!("../templates/path.fish"),
            _ => include_str!("../templates/path.sh"),
        };
        values.push(("path", fill(path_code, &values)));
        Ok(fill(template, &values))
    }

    /// The line for a profile. It does nothing on a machine without switchctl, and names the home
    /// by its variable, since people share profiles between machines.
    pub fn source_line(&self, shell: Shell) -> String {
        let file = self.portable_word(shell, &self.init_path(shell));
        match shell {
            // Some profiles serve both shells, and some are read by a plain `sh` too.
            Shell::Bash | Shell::Zsh => {
                let stem = self.portable_word(shell, &self.root.join("shell").join("init."));
                let file = stem + "${BASH_VERSION:+bash}${ZSH_VERSION:+zsh}";
                format!("if [ -r {file} ]; then . {file}; fi")
            }
            Shell::Fish => format!("if test -r {file}; source {file}; end"),
            Shell::PowerShell => format!("if ([IO.File]::Exists({file})) {{ . {file} }}"),
            Shell::Cmd => format!("if exist {file} call {file}"),
        }
    }

    /// The `.cmd` file that starts Claude on `account`, or as plain `claude` does.
    pub fn shim(&self, account: Option<&AccountName>) -> String {
        let launch = self.cmd_text(&self.root.join("libexec").join("launch.exe"));
        let template = match account {
            Some(_) => include_str!("../templates/account.cmd"),
            None => include_str!("../templates/claude.cmd"),
        };
        let account = account.map(ToString::to_string).unwrap_or_default();
        self.for_cmd(template, &[("launch", launch), ("account", account)])
    }

    fn for_cmd(&self, template: &str, values: &[(&str, String)]) -> String {
        let set = |root| format!("set \"{}={}\"", vars::CLAUDE_SWITCH_HOME, self.cmd_text(root));
        let exports = ("exports", self.moved_root().map(set).unwrap_or_default());
        fill(template, &[values, &[exports]].concat()).replace('\n', "\r\n")
    }

    /// The root, if the programs would not find it by themselves.
    fn moved_root(&self) -> Option<&Utf8Path> {
        (self.root != self.home.join(".claude-switch")).then_some(&self.root)
    }

    fn launch(&self) -> Utf8PathBuf {
        self.root.join("libexec").join(format!("launch{}", std::env::consts::EXE_SUFFIX))
    }

    fn word(&self, shell: Shell, path: &Utf8Path) -> String {
        shell.quote(&spelling(shell, path))
    }

    fn portable_word(&self, shell: Shell, path: &Utf8Path) -> String {
        match (shell, path.strip_prefix(&self.home)) {
            (Shell::Cmd, _) => format!("\"{}\"", self.cmd_text(path)),
            (_, Err(_)) => self.word(shell, path),
            (_, Ok(rest)) => {
                let rest = format!("/{}", spelling(shell, rest));
                if rest.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
                    format!("\"$HOME{rest}\"")
                } else if shell == Shell::PowerShell {
                    format!("($HOME + {})", shell.quote(&rest))
                } else {
                    format!("\"$HOME\"{}", shell.quote(&rest))
                }
            }
        }
    }

    /// cmd reads a batch file in the console's code page, so the home, which is where accents are
    /// likely, comes from its variable.
    fn cmd_text(&self, path: &Utf8Path) -> String {
        let escaped = |path: &Utf8Path| path.as_str().replace('%', "%%").replace('/', "\\");
        match path.strip_prefix(&self.home) {
            Ok(rest) => format!(r"%USERPROFILE%\{}", escaped(rest)),
            Err(_) => escaped(path),
        }
    }
}

/// `path` as `shell` spells it. On Windows the Unix shells want `/c/Users`, not `C:\Users`.
fn spelling(shell: Shell, path: &Utf8Path) -> String {
    if !cfg!(windows) || (shell == Shell::PowerShell && path.is_absolute()) {
        return path.to_string();
    }
    let path = path.as_str().replace('\\', "/");
    match path.split_once(":/") {
        Some((drive, rest)) => format!("/{}/{rest}", drive.to_ascii_lowercase()),
        None => path,
    }
}

/// Replaces each `{{name}}` in one pass, so that a value is never read as a template.
fn fill(template: &str, values: &[(&str, String)]) -> String {
    // A checkout on Windows may have changed the template's line ends.
    let template = template.replace("\r\n", "\n");
    let mut pieces = template.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (name, rest) in pieces.filter_map(|piece| piece.split_once("}}")) {
        text.extend(values.iter().filter(|(it, _)| *it == name).map(|(_, value)| value.as_str()));
        text.push_str(rest);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(root: &str) -> Layout {
        Layout::new("/home/zoë".into(), root.into())
    }

    #[test]
    fn a_shim_is_ascii_with_crlf() {
        let layout = layout("/home/zoë/.claude-switch");
        let work = "work".parse().unwrap();
        let named = layout.shim(Some(&work));
        assert!(named.ends_with("\\libexec\\launch.exe\" --account work -- %*\r\n"));
        let plain = layout.shim(None);
        assert!(plain.contains(r#""%USERPROFILE%\.claude-switch\libexec\launch.exe" -- %*"#));
        assert!([named, plain].iter().all(|it| it.is_ascii() && is_shim(it.as_bytes())));
    }

    #[test]
    fn a_root_that_would_split_path_is_refused() {
        let root = if cfg!(windows) { "C:\\a\"b" } else { "/a:b" };
        assert_eq!(layout(root).init_script(Shell::Bash), Err(Error::Separator(root.into())));
    }
}
