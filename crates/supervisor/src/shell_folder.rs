//! Taking Claude's shell back to the folder that it was in, which a resume forgets.
//!
//! The mod has Claude run a `cd`, so that Claude knows of the folder. For a Claude with no mod, Bash
//! also gets code to run before each command, for as long as a mark exists.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::claude_mod::ShellCall;

use crate::context::LaunchContext;

fn mark(context: &LaunchContext) -> Utf8PathBuf {
    context.file("cd")
}

/// Has the next Claude, whose shell begins in `own` or else where it is started, enter the folder.
pub(crate) fn set_pending(context: &LaunchContext, own: Option<&Utf8Path>) {
    let own = own.or(context.cwd.as_deref()).map_or("", Utf8Path::as_str);
    // Without it Claude's shell is in the project's folder, as after any resume.
    let _ = switch_files::write_cache(&mark(context), own.as_bytes());
}

/// Whether the folder has yet to be entered.
pub(crate) fn is_pending(context: &LaunchContext) -> bool {
    mark(context).exists()
}

/// Claude learns of the folder only from a command that succeeds in the foreground. So the mark stays
/// until one begins there, or has gone elsewhere. A subagent in a worktree begins in neither folder.
pub(crate) fn enter_in_bash(folder: &Utf8Path, context: &LaunchContext) -> Option<String> {
    let quoted = |path: &Utf8Path| Some(shlex::try_quote(path.as_str()).ok()?.into_owned());
    let project = quoted(fs_err::read_to_string(mark(context)).ok()?.as_str().into())?;
    let (mark, folder) = (quoted(&mark(context))?, quoted(folder)?);
    let at_exit = format!("[ $? -ne 0 ] || [ . -ef {folder} ] || command rm -f {mark}");
    Some(format!(
        "if [ -w {mark} ] && [ . -ef {project} ]; then cd {folder} && trap {} EXIT; \
         elif [ -w {mark} ] && [ . -ef {folder} ]; then command rm -f {mark}; fi",
        shlex::try_quote(&at_exit).ok()?
    ))
}

/// The call by which the mod enters `folder`, unless that has been done. On Windows Claude may have
/// only Bash, so the mark stays until the call has run.
pub(crate) fn call_for_mod(
    folder: Option<&Utf8Path>,
    context: &LaunchContext,
) -> Option<ShellCall> {
    let folder = folder.filter(|_| is_pending(context))?;
    Some(if cfg!(windows) {
        ShellCall { tool: "PowerShell", command: enter_in_powershell(folder, context) }
    } else {
        // Left in place, it would take the shell there again after Claude has gone elsewhere.
        let _ = fs_err::remove_file(mark(context));
        ShellCall {
            tool: "Bash",
            command: format!("cd {}", shlex::try_quote(folder.as_str()).ok()?),
        }
    })
}

fn enter_in_powershell(folder: &Utf8Path, context: &LaunchContext) -> String {
    let [mark, folder] = [&mark(context), folder].map(|path| {
        // PowerShell takes curly quotes for quotes too.
        let copies = |it| if "'‘’‚‛".contains(it) { 2 } else { 1 };
        String::from_iter(path.as_str().chars().flat_map(|it| std::iter::repeat_n(it, copies(it))))
    });
    format!("Set-Location -LiteralPath '{folder}' -ErrorAction Stop; [IO.File]::Delete('{mark}')")
}
