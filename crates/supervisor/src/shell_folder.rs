//! Taking Claude's shell back to the folder that it was in, which a resume forgets.
//!
//! Only the mod can, by having Claude run a `cd`. Code that ran before each command would not do:
//! Claude drops a leading `cd` to the folder that it believes it is in.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::claude_mod::ShellCall;
use switch_protocol::words;

/// The folder that the shell was in at the last move, until the next Claude has been dealt with.
#[derive(Default)]
pub(crate) struct ShellFolder {
    unentered: Option<Utf8PathBuf>,
    untold: Option<Utf8PathBuf>,
}

impl ShellFolder {
    pub(crate) fn left(folder: &Utf8Path) -> Self {
        Self { unentered: Some(folder.to_owned()), untold: Some(folder.to_owned()) }
    }

    /// The calls that the mod tries in turn. On Windows Claude may have either shell.
    pub(crate) fn take_calls(&mut self) -> Vec<ShellCall> {
        let Some(folder) = self.unentered.take() else { return Vec::new() };
        let in_bash = shlex::try_quote(folder.as_str())
            .ok()
            .map(|folder| ShellCall { tool: "Bash", command: format!("cd {folder}") });
        cfg!(windows).then(|| in_powershell(&folder)).into_iter().chain(in_bash).collect()
    }

    /// What the model has to know as the next Claude comes up.
    pub(crate) fn take_note(&mut self, has_mod: bool) -> Option<String> {
        let folder = self.untold.take()?;
        if has_mod {
            return Some(words::for_model::shell_stays(folder.as_str()));
        }
        self.unentered = None;
        Some(words::for_model::shell_left(folder.as_str()))
    }
}

fn in_powershell(folder: &Utf8Path) -> ShellCall {
    // PowerShell takes curly quotes for quotes too.
    let copies = |it| if "'‘’‚‛".contains(it) { 2 } else { 1 };
    let folder = String::from_iter(
        folder.as_str().chars().flat_map(|it| std::iter::repeat_n(it, copies(it))),
    );
    let command = format!("Set-Location -LiteralPath '{folder}' -ErrorAction Stop");
    ShellCall { tool: "PowerShell", command }
}
