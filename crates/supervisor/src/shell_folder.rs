//! Taking Claude's shell back to the folder that it was in, which a resume forgets.
//!
//! Bash gets code to run before each command, and the mod runs some in PowerShell at once. Whichever
//! gets there first deletes a mark, so that the shell is free to leave again.

use camino::{Utf8Path, Utf8PathBuf};

use crate::context::LaunchContext;

fn mark(context: &LaunchContext) -> Utf8PathBuf {
    context.file("cd")
}

/// Has the next Claude enter the folder.
pub(crate) fn set_pending(context: &LaunchContext) {
    // Without it Claude's shell is in the project's folder, as after any resume.
    let _ = switch_files::write_cache(&mark(context), b"");
}

/// Whether the folder has yet to be entered.
pub(crate) fn is_pending(context: &LaunchContext) -> bool {
    mark(context).exists()
}

/// Claude learns of the folder only from a command that succeeds in the foreground. So the mark stays
/// until one begins there, or has gone elsewhere. A subagent in a worktree begins in neither folder.
pub(crate) fn enter_in_bash(folder: &Utf8Path, context: &LaunchContext) -> Option<String> {
    let quoted = |path: &Utf8Path| Some(shlex::try_quote(path.as_str()).ok()?.into_owned());
    let (mark, folder) = (quoted(&mark(context))?, quoted(folder)?);
    let project = quoted(context.cwd.as_deref()?)?;
    let at_exit = format!("[ $? -ne 0 ] || [ . -ef {folder} ] || command rm -f {mark}");
    Some(format!(
        "if [ -w {mark} ] && [ . -ef {project} ]; then cd {folder} && trap {} EXIT; \
         elif [ -w {mark} ] && [ . -ef {folder} ]; then command rm -f {mark}; fi",
        shlex::try_quote(&at_exit).ok()?
    ))
}

pub(crate) fn enter_in_powershell(folder: &Utf8Path, context: &LaunchContext) -> String {
    let [mark, folder] = [&mark(context), folder].map(|path| {
        // PowerShell takes curly quotes for quotes too.
        let copies = |it| if "'‘’‚‛".contains(it) { 2 } else { 1 };
        String::from_iter(path.as_str().chars().flat_map(|it| std::iter::repeat_n(it, copies(it))))
    });
    format!("Set-Location -LiteralPath '{folder}' -ErrorAction Stop; [IO.File]::Delete('{mark}')")
}
