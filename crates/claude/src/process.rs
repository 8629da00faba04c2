//! Telling which Claude a process belongs to.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use switch_process::{ancestors, variable};
use switch_types::{Env, vars};

/// Keeps Claude from lifting PowerShell's execution policy for what it runs.
const RESPECT_POLICY: &str = "CLAUDE_CODE_POWERSHELL_RESPECT_EXECUTION_POLICY";

/// The pid of the Claude that this process runs inside, if `env` names one and it is still above us.
///
/// The keeper of a command has left Claude's tree, and stands for it.
pub fn enclosing_claude(env: &Env) -> Option<u32> {
    let named = env.text(vars::CLAUDE_PID)?;
    let pid = named.parse().ok()?;
    let is_its_keeper = |parent| {
        variable(parent, vars::CLAUDE_SWITCH_KEEPER).is_some()
            && variable(parent, vars::CLAUDE_PID).is_some_and(|it| it == named)
    };
    let above = || ancestors(std::process::id());
    (above().any(|parent| parent == pid) || above().any(is_its_keeper)).then_some(pid)
}

/// As [`enclosing_claude`], if that is a `claude -p` and not a terminal's or an SDK's.
pub fn enclosing_script(env: &Env) -> Option<u32> {
    let is_script = env.text(vars::CLAUDE_CODE_ENTRYPOINT) == Some("sdk-cli")
        && env.text(vars::CLAUDE_CODE_SESSION_ATTENDED) == Some("0");
    is_script.then(|| enclosing_claude(env))?
}

/// Whether `pid` is the process that wrote it down at this millisecond since 1970, and not a later.
pub(crate) fn has_run_since(pid: u32, millisecond: u64) -> bool {
    const CLOCK_SLACK_SECONDS: u64 = 5;
    switch_process::start_time(pid).is_some_and(|at| at <= millisecond / 1000 + CLOCK_SLACK_SECONDS)
}

/// The shell that Claude runs a statusline with, ready for the command as its last argument.
pub fn shell(env: &Env) -> Command {
    let sh = if cfg!(windows) { git_bash(env) } else { Some("/bin/sh".into()) };
    if let Some(sh) = sh {
        let mut shell = Command::new(sh);
        shell.arg("-c");
        return shell;
    }
    let mut shell = Command::new(powershell(env));
    shell.args(["-NoProfile", "-NonInteractive"]);
    if env.get(RESPECT_POLICY).is_none_or(|it| it.is_empty() || it == "0" || it == "false") {
        shell.args(["-ExecutionPolicy", "Bypass"]);
    }
    shell.arg("-Command");
    shell
}

fn on_path(env: &Env, program: &str) -> Option<PathBuf> {
    which::which_in_global(program, env.get(vars::PATH)).ok()?.next()
}

/// The file at `rest` below the dir that `variable` names.
fn below(env: &Env, variable: &str, rest: &str) -> Option<PathBuf> {
    Some(Path::new(env.get(variable)?).join(rest)).filter(|it| it.is_file())
}

fn git_bash(env: &Env) -> Option<PathBuf> {
    let beside_git = || {
        let git = on_path(env, "git")?;
        git.ancestors().map(|dir| dir.join(r"bin\bash.exe")).find(|bash| bash.is_file())
    };
    let named = env.get(vars::CLAUDE_CODE_GIT_BASH_PATH).map(PathBuf::from);
    named.or_else(|| below(env, "ProgramFiles", r"Git\bin\bash.exe")).or_else(beside_git)
}

/// PowerShell 7 if it is installed, else the one that comes with Windows.
fn powershell(env: &Env) -> PathBuf {
    on_path(env, "pwsh")
        .or_else(|| below(env, "ProgramFiles", r"PowerShell\7\pwsh.exe"))
        .or_else(|| below(env, "LOCALAPPDATA", r"Microsoft\WindowsApps\pwsh.exe"))
        .or_else(|| below(env, vars::HOME, r".dotnet\tools\pwsh.exe"))
        .unwrap_or_else(|| "powershell".into())
}

/// Whether a command line is that of Claude's background daemon, which serves other terminals too.
pub fn is_daemon(command_line: &[OsString]) -> bool {
    command_line.iter().skip(1).take(2).any(|word| word == "daemon")
}

#[cfg(unix)]
#[test]
fn a_parent_encloses_and_a_stranger_does_not() {
    let inside =
        |pid: u32| enclosing_claude(&Env::default().with(vars::CLAUDE_PID, pid.to_string()));
    let parent = std::os::unix::process::parent_id();
    assert_eq!(inside(parent), Some(parent));
    assert_eq!(inside(std::process::id()), None);
}
