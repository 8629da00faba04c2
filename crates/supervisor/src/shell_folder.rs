//! Taking Claude's shell back to the folder that it was in, which a resume forgets.
//!
//! Bash gets code to run before its next command, and the mod runs some in PowerShell at once.
//! Whichever comes first deletes a mark, so the folder is entered once.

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

pub(crate) fn enter_in_bash(folder: &Utf8Path, context: &LaunchContext) -> Option<String> {
    let mark = mark(context);
    let [mark, folder] = [&*mark, folder].map(|path| shlex::try_quote(path.as_str()).ok());
    Some(format!("if command rm {} 2>/dev/null; then cd {}; fi", mark?, folder?))
}

pub(crate) fn enter_in_powershell(folder: &Utf8Path, context: &LaunchContext) -> String {
    let [mark, folder] = [&mark(context), folder].map(|path| {
        // PowerShell takes curly quotes for quotes too.
        let copies = |it| if "'‘’‚‛".contains(it) { 2 } else { 1 };
        String::from_iter(path.as_str().chars().flat_map(|it| std::iter::repeat_n(it, copies(it))))
    });
    format!("Set-Location -LiteralPath '{folder}' -ErrorAction Stop; [IO.File]::Delete('{mark}')")
}
